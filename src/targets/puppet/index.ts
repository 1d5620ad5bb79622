import { join } from 'node:path';
import type { Config } from '../../config/schema.js';
import type { PuppetTarget } from '../../config/sections/puppet.js';
import type { Master } from '../master.js';
import { withDeployInfo } from './deploy-info.js';
import { loadConfTemplate, withEnvironmentConf } from './environment-conf.js';
import { newDependencyProblems } from './installed/review.js';
import { createModules } from './modules/index.js';
import { naming } from './naming.js';
import { createNotify } from './notify.js';
import { createTypeGenerator } from './types.js';

export function createPuppetMaster(name: string, config: PuppetTarget, top: Config): Master {
  const template = loadConfTemplate(name, config);
  const withTypes = createTypeGenerator(config, join(top.state_dir, 'types', name));
  return {
    naming,
    // With versioned_environment_dirs, a relative link gives empty catalogs.
    absoluteLinks: true,
    fingerprint: JSON.stringify([template.fingerprint, config.generate_types]),
    ...createModules(config, join(top.state_dir, 'forge', name)),
    async finish(merged, build) {
      const manifest = await withEnvironmentConf(merged, build.environment, template);
      return withDeployInfo(config.generate_types ? await withTypes(manifest, build) : manifest, build);
    },
    reviewModules: (before, after) => newDependencyProblems(before, after, top.tasks.basemodulepath),
    stamped: ['.git', '.r10k-deploy.json'],
    notify: createNotify(config),
  };
}
