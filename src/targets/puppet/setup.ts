import { basename } from 'node:path';
import type { PuppetTarget } from '../../config/sections/puppet.js';
import { run, warn } from '../finding.js';
import type { Setup } from '../setup.js';
import { builtInTemplate, loadTemplate } from '../template.js';
import { checkEnvironmentConfs, checkPuppetConf } from './doctor/confs.js';
import { checkFlush } from './doctor/flush.js';
import { checkRivalJobs } from './doctor/rival-jobs.js';
import { checkRuby } from './doctor/ruby.js';
import { puppetLayout } from './layout.js';
import { takeover } from './takeover.js';

export const setup: Setup<PuppetTarget> = {
  async checkMaster(target, _config, root) {
    return [
      ...(await run(() => checkPuppetConf(target, root))),
      ...(await run(() => checkRivalJobs(target.dir, root))),
    ];
  },

  async checkTarget(target, master) {
    return [
      ...(await run(() => checkEnvironmentConfs(target.dir))),
      ...(target.flush ? await run(() => checkFlush(master)) : []),
      ...(target.puppetfile_ruby ? await run(() => checkRuby(target)) : []),
    ];
  },

  *checkNames(names) {
    if (names.includes('production')) return;
    yield warn('No branch becomes "production", which agents ask for by default. Push a branch of that name.');
  },

  firstTarget: (remote, root) =>
    loadTemplate(builtInTemplate('init/puppet.yaml.hbs')).render({ remote, ...puppetLayout(root) }),

  nextSteps({ flush }) {
    if (flush?.cert === undefined) return [];
    const name = basename(flush.cert, '.pem');
    return [`In puppetserver's auth.conf, let ${name} DELETE /puppet-admin-api/v1/environment-cache (docs/puppet.md).`];
  },

  takeover,
};
