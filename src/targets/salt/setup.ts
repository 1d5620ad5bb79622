import { join } from 'node:path';
import type { SaltTarget } from '../../config/sections/salt.js';
import { run } from '../finding.js';
import type { Setup } from '../setup.js';
import { builtInTemplate, loadTemplate } from '../template.js';
import { checkSaltMaster } from './doctor/master.js';
import { checkSaltTarget } from './doctor/target.js';
import { checkTopFiles } from './doctor/top-files.js';
import { healthCommand } from './health.js';
import { takeover } from './takeover/index.js';

export const setup: Setup<SaltTarget> = {
  checkMaster(target, config, root) {
    const ours = Object.values(config.targets).flatMap((each) => (each.type === 'salt' && each.config_file) || []);
    return run(() => checkSaltMaster(target, ours, root), "Nothing in the master's config is in the way.");
  },

  async checkTarget(target) {
    return [...(await run(() => checkSaltTarget(target))), ...(await run(() => checkTopFiles(target)))];
  },

  firstTarget(remote, root) {
    const health = healthCommand(join(root, 'etc/salt/master')) ?? false;
    return loadTemplate(builtInTemplate('init/salt.yaml.hbs')).render({ remote, health });
  },

  takeover,
};
