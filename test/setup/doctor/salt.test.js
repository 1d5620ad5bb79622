import { chmodSync, rmSync } from 'node:fs';
import test from 'ava';
import { checkSaltTarget } from '../../../dist/targets/salt/doctor/target.js';
import { loadConfig } from '../../../dist/config/load.js';
import { writeFiles } from '../../support/scratch.js';
import { healthySite } from './findings.js';

const roots = 'file_roots:\n  base: [/srv/old]\n';

/** Checks with these files in the master's config, and takes them out again. */
async function withMaster(site, { master = '', ...others }, ...patterns) {
  const main = `cachedir: ${site.path('cache')}\n`;
  writeFiles(site.path('etc/salt'), { master: main + master, ...others });
  await site.finds(...patterns);
  for (const name of Object.keys(others)) rmSync(site.path('etc/salt', name));
  writeFiles(site.path('etc/salt'), { master: main });
}

for (const when of ['before', 'after']) {
  test(`rival roots and settings are told apart by where they are, ${when} the first sync`, async (t) => {
    const site = healthySite(t);
    if (when === 'after') await site.sync();
    await withMaster(site, { master: 'pillarenv_from_saltenv: true\n', 'master.d/a.conf': 'pillarenv: dev\n' });
    await withMaster(site, { master: roots }, /^warn: file_roots in .*master is replaced/);
    await withMaster(
      site,
      { 'master.d/a.conf': roots, 'master.d/z.conf': roots },
      /^warn: .*a\.conf is merged.*hide/,
      /^warn: .*z\.conf is merged.*git lacks/,
    );
    await withMaster(
      site,
      { master: 'include: extra/*\n', 'extra/x': roots },
      /^fail: file_roots in .*extra\/x replaces/,
    );
    await withMaster(site, { 'master.d/z.conf': 'pillarenv_from_saltenv: True\n' }, /^fail: .*overrules "isolate"/);
  });
}

test("the master's other traps are named", async (t) => {
  const site = healthySite(t);
  await withMaster(site, { 'master.d/bad.conf': 'a: [\n' }, /^fail: .*bad\.conf:\d: not valid YAML/);
  await withMaster(site, { master: 'fileserver_backend: [gitfs]\n' }, /^fail: fileserver_backend is \[gitfs]/);
  await withMaster(
    site,
    { master: 'fileserver_backend: [gitfs, roots]\next_pillar:\n- git: [x]\npillar_cache: true\n' },
    /still has gitfs/,
    /still has git,/,
    /pillar_cache/,
  );
  await withMaster(site, { 'master.d/c.conf': 'cachedir: /var/other\n' }, /^warn: .*Set "cachedir: \/var\/other"/);
  await withMaster(
    site,
    { 'master.d/z.conf': `file_roots:\n  all: [${site.root}]\n` },
    /^fail: .*every branch's pillar/,
    /is merged/,
  );
  site.configure({ local_roots: { after: { base: '/srv/old' } } });
  await withMaster(site, { master: roots });
  site.configure({ config_file: site.path('etc/salt/master.d/roots.yaml') });
  await site.finds(/^fail: Salt does not read/);
  site.configure({ config_file: undefined, cachedir: 'elsewhere' });
  await site.finds(
    /cachedir .* does not exist/,
    /None of the master's roots/,
    /The master's cachedir is/,
    /roots_update_interval/,
  );
});

test('pillar that others can read, and a dir in /srv/salt, are warnings', async (t) => {
  const site = healthySite(t);
  const target = loadConfig(site.file).targets.salt;
  const messages = (keys) => [...checkSaltTarget({ ...target, ...keys })].map(({ message }) => message).join('\n');
  chmodSync(site.root, 0o700);
  t.is(messages({}), '');
  t.regex(messages({ dir: '/srv/salt' }), /Salt's default root/);
  t.notRegex(messages({ dir: '/srv/salted' }), /default root/);
  t.regex(messages({ dir: '/no-such-folder/salt' }), /Every local user can read the pillar/);
  t.is(messages({ dir: '/no-such-folder/salt', group: 'salt' }), '');
});

test('top files that do not do what they seem to are warnings', async (t) => {
  const site = healthySite(t);
  site.remote.commit('main', {
    'pillar/top.sls': 'base:\n  a: [a]\n{% if x %}\n"dev" :\n  b: [b]\n{% endif %}\n',
    'states/top.sls': '# c:\nbase:\n  a: [a]\n',
  });
  site.remote.branch('dev');
  await site.sync();
  await site.finds(/states top file of dev has only a "base:"/, /pillar\/top\.sls has sections for dev,/);
  site.configure({ isolate: false });
  await site.finds(/states top file of dev applies to every minion/, /pillar top file of dev applies/);
  site.remote.commit('main', { 'pillar/top.sls': null });
  site.remote.remove('dev');
  await site.sync();
  await site.finds(/base has no pillar\/top\.sls/);
});

test('what keeps pillar targeting, a pillarenv or the backend from working is named, with its cure', async (t) => {
  const site = healthySite(t);
  await withMaster(site, { master: 'state_top: main.sls\n' }, /^fail: .*sets state_top to main\.sls/);
  site.configure({ pillar_targeting: false, slashes: true });
  await site.finds(/^warn: .*pillar targeting.*"pillar_targeting: true" or "backend: true"/, /pillarenv with a slash/);
  site.configure({ backend: true, slashes: false, cachedir: 'nowhere' });
  await withMaster(site, { master: 'fileserver_backend: [minionfs]\n' });
  const stack = 'ext_pillar: [{stack: /srv/stack.cfg}]';
  await withMaster(
    site,
    { 'master.d/a.conf': stack, 'master.d/z.conf': stack },
    /^warn: ext_pillar in .*a\.conf runs before/,
  );
  await withMaster(
    site,
    { master: 'include: extra/*\n', 'extra/x': 'ext_pillar: []' },
    /^fail: ext_pillar in .*replaces/,
  );
});
