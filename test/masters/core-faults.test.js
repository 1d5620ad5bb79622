import {
  existsSync,
  mkdirSync,
  readFileSync,
  readdirSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { git } from '../support/remote.js';
import { readTree, writeFiles } from '../support/scratch.js';
import { actions, makeSite } from '../support/site.js';

const top = { 'states/top.sls': 'base: {}\n' };
const codes = (problems) => problems.map(({ code }) => code);

async function synced(t, options, branches = ['dev']) {
  const site = makeSite(t, options);
  site.remote.commit('main', top);
  for (const name of branches) site.remote.branch(name);
  t.true((await site.sync()).ok);
  return site;
}

for (const [what, spoil, code] of [
  ['is down', (site) => renameSync(site.remote.path, site.path('away')), /not_found|unreachable/],
  ['suddenly has no branches', (site) => ['main', 'dev'].forEach(site.remote.remove), /remote_empty/],
  ['suddenly has no default branch', (site) => site.remote.remove('main'), /no_default_branch/],
]) {
  test(`when the remote ${what}, the run fails and every environment stays`, async (t) => {
    const site = await synced(t);
    const config = readFileSync(site.path('roots.conf'), 'utf8');
    spoil(site);
    for (const run of [await site.push('main'), await site.sync({ forcePrune: true })]) {
      t.false(run.ok);
      t.regex(run.errors[0].code, code);
      t.true(run.errors[0].message.includes(site.remote.path));
    }
    t.deepEqual([site.tree('base'), site.tree('dev')], [top, top]);
    t.deepEqual([readFileSync(site.path('roots.conf'), 'utf8'), site.restarts()], [config, 1]);
  });
}

test('with the remote down and state_dir lost, nothing is pruned', async (t) => {
  const site = await synced(t);
  renameSync(site.remote.path, site.path('away'));
  rmSync(site.path('state'), { recursive: true });
  const run = await site.sync({ forcePrune: true });
  t.deepEqual([run.ok, site.environments(), site.restarts()], [false, ['base', 'dev'], 1]);
});

test('what gitroots did not make stays, and --adopt moves it aside whole', async (t) => {
  const site = makeSite(t);
  site.remote.commit('main', top);
  site.remote.branch('dev');
  writeFiles(site.dir, { 'base/mine.sls': 'mine', 'unrelated/file': 'x' });
  symlinkSync('unrelated', join(site.dir, 'alias'));

  const run = await site.sync();
  t.deepEqual(actions(run), { base: 'failed:not_ours', dev: 'created' });
  t.regex(run.errors[0].message, /^salt\/base: .*--adopt/);
  t.deepEqual(site.tree('base'), { 'mine.sls': 'mine' });
  t.false(existsSync(site.path('roots.conf')), 'the config file waits for base');

  const adopted = await site.sync({ adopt: true });
  t.deepEqual(actions(adopted), { base: 'created', dev: 'unchanged' });
  t.deepEqual(readTree(/now at (.*)\.$/.exec(adopted.warnings[0].message)[1]), { 'mine.sls': 'mine' });
  t.deepEqual(site.environments(), ['alias', 'base', 'dev', 'unrelated']);
});

for (const name of ['..', '.git', '.GIT', '.']) {
  test(`a tree with "${name}" in a path fails that branch alone`, async (t) => {
    const site = await synced(t);
    const write = (type, content) =>
      git(site.remote.path, ['hash-object', '-w', '--literally', '-t', type, '--stdin'], content);
    const tree = (mode, entry, id) =>
      write('tree', Buffer.concat([Buffer.from(`${mode} ${entry}\0`), Buffer.from(id, 'hex')]));
    const root = tree('40000', name, tree('100644', 'escaped', write('blob', 'x')));
    site.remote.git('update-ref', 'refs/heads/dev', site.remote.git('commit-tree', '-m', 'Odd', root));
    site.remote.commit('main', { 'states/new': 'new' });

    t.deepEqual(actions(await site.sync()), { base: 'updated', dev: 'failed:unsafe_path' });
    t.deepEqual(site.tree('dev'), top);
    t.false(readdirSync(site.root, { recursive: true }).some((path) => path.endsWith('escaped')));
  });
}

test('a few trees that describe a billion files are refused', async (t) => {
  const site = await synced(t, { type: 'plain' });
  let entry = `100644 blob ${git(site.remote.path, ['hash-object', '-w', '--stdin'], 'x')}`;
  for (let level = 0; level < 9; level++) {
    const listing = Array.from({ length: 10 }, (_, n) => `${entry}\t${n}\n`).join('');
    entry = `040000 tree ${git(site.remote.path, ['mktree'], listing)}`;
  }
  site.remote.git('update-ref', 'refs/heads/dev', site.remote.git('commit-tree', '-m', 'Many', entry.split(' ')[2]));
  t.like(actions(await site.sync()), { dev: 'failed:tree_too_large' });
});

test('a symlink that leads outside is left out with a warning, unless symlinks is keep', async (t) => {
  const site = makeSite(t);
  site.remote.commit('main', { ...top, 'states/out': { link: '/etc/passwd' }, 'states/in': { link: 'top.sls' } });
  t.like(await site.sync(), { ok: true, warnings: [{ code: 'unsafe_symlink', environment: 'base' }] });
  t.deepEqual(site.tree('base'), { ...top, 'states/in': { link: 'top.sls' } });
  site.configure({ symlinks: 'keep' });
  await site.sync();
  t.deepEqual(site.tree('base')['states/out'], { link: '/etc/passwd' });
});

test('of two branches that want one name, the live one keeps it', async (t) => {
  const site = await synced(t, {}, ['a/b']);
  site.remote.commit('a_b', { 'states/other': 'x' }, { from: 'main' });
  const run = await site.push('a_b');
  t.like(run, { ok: true, environments: [{ name: 'a_b', branch: 'a_b', action: 'held', code: 'name_clash' }] });
  t.deepEqual(site.tree('a_b'), top);
});

test('a template that renders invalid YAML leaves the old file, and the environments that it lists', async (t) => {
  const template = 'file_roots:\n{{#each environments}}\n  {{name}}: [{{quote path}}]\n{{/each}}\n';
  const site = await synced(t, {
    target: (s) => (writeFileSync(s.path('t.hbs'), template), { template: s.path('t.hbs') }),
  });
  const before = readFileSync(site.path('roots.conf'), 'utf8');
  site.remote.branch('"odd');
  site.remote.remove('dev');
  const run = await site.sync();
  t.like(actions(run), { dev: 'held:prune_waiting' });
  t.deepEqual([run.ok, readFileSync(site.path('roots.conf'), 'utf8'), site.restarts()], [false, before, 1]);

  site.remote.remove('"odd');
  t.like(actions(await site.sync()), { dev: 'removed' });
});

test('the prune guard holds protected environments and mass removals until --force-prune', async (t) => {
  const many = ['a', 'b', 'c', 'd', 'e', 'f'];
  const site = await synced(t, { type: 'plain', target: { protected: ['stag*'] } }, [...many, 'staging', 'x']);
  for (const name of ['staging', 'x']) site.remote.remove(name);
  t.like(actions(await site.sync()), { staging: 'held:prune_protected', x: 'removed' });

  many.forEach(site.remote.remove);
  const run = await site.push('a');
  t.like(actions(run), { a: 'held:prune_guard', f: 'held:prune_guard' });
  t.deepEqual([run.ok, codes(run.warnings), site.environments().length], [true, ['prune_guard'], 8]);
  await site.sync({ forcePrune: true });
  t.deepEqual(site.environments(), ['main']);
});

const mirrorOf = (site) =>
  join(site.path('state/mirrors'), readdirSync(site.path('state/mirrors'))[0], 'repository.git');

for (const [what, spoil] of [
  ['a stale git lock', (site) => writeFiles(mirrorOf(site), { 'refs/heads/main.lock': '' })],
  [
    'a mirror without objects',
    (site) => (
      rmSync(join(mirrorOf(site), 'objects'), { recursive: true }),
      mkdirSync(join(mirrorOf(site), 'objects'))
    ),
  ],
  ['a mirror with a garbled HEAD', (site) => writeFiles(mirrorOf(site), { HEAD: 'garbage' })],
  ['a mirror with garbled refs', (site) => writeFiles(mirrorOf(site), { 'packed-refs': 'garbage' })],
  ['a lost state_dir', (site) => rmSync(site.path('state'), { recursive: true })],
  ['a deleted .gitroots', (site) => rmSync(join(site.dir, '.gitroots'), { recursive: true })],
  ['a garbled catalog', (site) => writeFiles(site.dir, { '.gitroots/catalog': 'f 12 [[\0\nc x y' })],
]) {
  test(`${what} heals by itself, with no restart`, async (t) => {
    const site = await synced(t);
    spoil(site);
    site.remote.commit('main', { 'states/new': 'new' });
    t.like(await site.sync(), { ok: true, errors: [], restarted: [] });
    t.deepEqual([site.tree('base'), site.tree('dev')], [{ ...top, 'states/new': 'new' }, top]);
  });
}

test('a remote that is a shallow clone is deployed, and so is a shallow branch that comes later', async (t) => {
  const site = makeSite(t);
  const whole = site.addRemote('whole');
  const copy = (branch) => {
    for (const text of ['old', branch]) whole.commit(branch, { 'states/a': text });
    site.remote.git('fetch', '--depth=1', `file://${whole.path}`, `${branch}:${branch}`);
  };
  copy('main');
  t.deepEqual(actions(await site.sync()), { base: 'created' });
  copy('dev');
  t.deepEqual(actions(await site.push('dev')), { dev: 'created' });
  t.deepEqual([site.read('base/states/a'), site.read('dev/states/a')], ['main', 'dev']);
});

test('a branch whose name is too long for a file is held alone', async (t) => {
  const site = await synced(t);
  // The second is too long for git's lock file, but not for an environment.
  const [long, fits] = ['é'.repeat(150), 'x'.repeat(253)];
  const commit = site.remote.commit('gone', { 'states/a': 'long' }, { from: 'main' });
  site.remote.remove('gone');
  const refs = [`heads/${long}`, `heads/${fits}`, `tags/${long}`];
  writeFiles(site.remote.path, { 'packed-refs': refs.map((ref) => `${commit} refs/${ref}\n`).join('') });
  site.remote.commit('main', { 'states/new': 'new' });
  const run = await site.sync();
  t.deepEqual(run.errors, []);
  t.deepEqual(actions(run), { base: 'updated', dev: 'unchanged', [long]: 'held:name_unusable', [fits]: 'created' });
  t.is(site.read(`${fits}/states/a`), 'long');
});

test('a mirror whose refs look current but whose objects are gone is cloned again when they are needed', async (t) => {
  const site = await synced(t);
  await (await site.engine()).close();
  for (const name of readdirSync(join(mirrorOf(site), 'objects')))
    rmSync(join(mirrorOf(site), 'objects', name), { recursive: true });
  site.configure({ link: 'copy', pillar: [] });
  const { code, stdout } = await site.cli('sync', '--json');
  t.deepEqual([code, codes(JSON.parse(stdout).warnings), site.tree('dev')], [0, ['mirror_healed'], top]);
});

test('a newer format is refused before anything is touched', async (t) => {
  const site = await synced(t);
  writeFiles(site.dir, { '.gitroots/format': '2\n' });
  site.remote.remove('dev');
  const { code, stderr } = await site.cli('sync');
  t.deepEqual([code, site.environments()], [2, ['base', 'dev']]);
  t.regex(stderr, /format 2, from a newer gitroots/);
});
