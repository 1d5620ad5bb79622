import { loadConfig } from '../../../dist/config/load.js';
import { examine } from '../../../dist/setup/doctor/doctor.js';
import { writeFiles } from '../../support/scratch.js';
import { makeSite } from '../../support/site.js';

/** Gives a site at which doctor finds nothing, with `findings()`: its warnings and failures, as `level: message`. */
export function healthySite(t, type = 'salt') {
  const site = makeSite(t, { type, top: { webhook: { secret: 'a-secret' }, api: { token: 'a-token' } } });
  if (type === 'salt') {
    const top = "'{{ saltenv }}':\n  '*': [a]\n";
    site.remote.commit('main', { 'states/top.sls': top, 'pillar/top.sls': top });
    writeFiles(site.root, {
      'etc/salt/master': `cachedir: ${site.path('cache')}\n`,
      'etc/salt/master.d/.keep': '',
      'cache/.keep': '',
    });
    site.configure({ config_file: site.path('etc/salt/master.d/roots.conf'), pillar_targeting: true });
  } else {
    site.remote.commit('production', { 'manifests/site.pp': '' });
    writeFiles(site.root, { 'etc/puppet/puppet.conf': '[server]\nversioned_environment_dirs = true\n' });
    site.dir = site.path('etc/puppet/code/environments');
    site.configure({ dir: site.dir, restart: undefined });
  }
  site.findings = async () => {
    const found = [];
    for await (const { findings } of examine(loadConfig(site.file), { root: site.root })) found.push(...findings);
    return found.flatMap(({ level, message }) => (level === 'ok' ? [] : `${level}: ${message}`));
  };
  /** Asserts that it finds exactly these, in order. */
  site.finds = async (...patterns) => {
    const found = await site.findings();
    t.is(found.length, patterns.length, found.join('\n'));
    for (const [at, pattern] of patterns.entries()) t.regex(found[at], pattern);
  };
  return site;
}
