import type { Config } from '../../config/schema.js';
import type { PuppetTarget } from '../../config/sections/puppet.js';
import type { Master } from '../master.js';
import { withDeployInfo } from './deploy-info.js';
import { loadConfTemplate, withEnvironmentConf } from './environment-conf.js';
import { naming } from './naming.js';
import { createNotify } from './notify.js';

export function createPuppetMaster(name: string, config: PuppetTarget, _top: Config): Master {
  const template = loadConfTemplate(name, config);
  return {
    naming,
    // With versioned_environment_dirs, a relative link gives empty catalogs.
    absoluteLinks: true,
    fingerprint: JSON.stringify([name, config.dir, template.source, config.generate_types]),
    finish: async (manifest, build) =>
      withDeployInfo(await withEnvironmentConf(manifest, build.environment, template), build),
    notify: createNotify(config),
  };
}
