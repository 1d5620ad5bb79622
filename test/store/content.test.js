import { existsSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { readTree, until } from '../support/scratch.js';
import { makeSite } from '../support/site.js';

const stat = (site, path) => statSync(join(site.dir, path), { bigint: true });
const generations = (site) =>
  readdirSync(join(site.dir, '.gitroots/generations')).filter((name) => !name.endsWith('.json'));

function plainSite(t, target, files = { a: '1', b: '2' }) {
  const site = makeSite(t, { type: 'plain', target });
  site.remote.commit('main', files);
  for (const name of ['one', 'two', 'staging']) site.remote.branch(name);
  return site;
}

test('environments share inodes, but for the default and the protected ones', async (t) => {
  const site = plainSite(t, { protected: 'staging' });
  await site.sync();
  const inodes = ['one', 'two', 'main', 'staging'].map((name) => stat(site, `${name}/a`).ino);
  t.deepEqual(
    inodes.map((ino) => inodes.indexOf(ino)),
    [0, 0, 2, 3],
  );
});

for (const link of ['hard', 'copy']) {
  test(`with link: ${link}, different content has different mtimes, and unchanged content keeps its own`, async (t) => {
    const site = plainSite(t, { link });
    await site.sync();
    const mtime = (path) => stat(site, path).mtimeNs / 1000n;
    const before = [mtime('one/a'), mtime('one/b')];
    t.not(...before);
    t.is(mtime('main/a'), before[0]);
    t.is(stat(site, 'one/a').nlink === 1n, link === 'copy');

    site.remote.commit('one', { a: '2', b: '1', c: '3' });
    await site.cli('sync');
    t.deepEqual([mtime('one/b'), mtime('one/a')], before);
    t.true(before.every((earlier) => mtime('one/c') > earlier));
  });
}

test('a tree of hundreds of files, built on worker threads, is whole and has its modes whatever the umask', async (t) => {
  const files = Object.fromEntries(Array.from({ length: 300 }, (_, n) => [`d${n % 7}/f${n}`, `${n}`]));
  const site = plainSite(t, {}, files);
  const umask = process.umask(0o077);
  const result = site.cli('sync');
  process.umask(umask);
  t.is((await result).code, 0);
  t.deepEqual([site.tree('main'), site.tree('two')], [files, files]);
  const modes = ['', '.gitroots', '.gitroots/generations', 'one', 'one/d3', 'one/d3/f3', '../state'].map(
    (path) => stat(site, path).mode & 0o777n,
  );
  t.deepEqual(modes, [0o755n, 0o755n, 0o755n, 0o755n, 0o755n, 0o644n, 0o700n]);
});

test('content that a killed run has half written is written again, and is no hand edit', async (t) => {
  const site = plainSite(t);
  await site.sync();
  site.remote.commit('one', { cut: 'whole', zeroed: 'other' });
  for (const [name, remains] of Object.entries({ cut: 'wh', zeroed: '\0'.repeat(5) }))
    writeFileSync(join(site.dir, '.gitroots/content/shared', site.remote.git('rev-parse', `one:${name}`)), remains);
  t.like(await site.push('one'), { ok: true, drift: [] });
  t.deepEqual(site.tree('one'), { a: '1', b: '2', cut: 'whole', zeroed: 'other' });
});

test('old generations and their content go, but for those that are kept', async (t) => {
  const site = plainSite(t, { keep: 2, grace: 0, branches: { include: 'main' } });
  for (const version of ['v1', 'v2', 'v3', 'v4', 'v5']) {
    site.remote.commit('main', { a: version });
    await site.sync();
  }
  t.is(generations(site).length, 3);
  t.deepEqual(Object.values(readTree(join(site.dir, '.gitroots/content'))).sort(), ['2', 'v3', 'v4', 'v5']);
});

test('a replaced generation stays untouched for its grace, and then goes by itself', async (t) => {
  const site = plainSite(t, { keep: 0, grace: '1h', branches: { include: 'main' } });
  await site.sync();
  const old = join(site.dir, '.gitroots/generations', generations(site)[0]);
  site.remote.commit('main', { a: 'new', b: null });
  await site.sync();
  await (await site.engine()).tidy();
  t.deepEqual(readTree(old), { a: '1', b: '2' });
  site.configure({ grace: 1 });
  await site.sync();
  t.true(await until(() => !existsSync(old)));
});

test('packing a mirror keeps the force-pushed commits that a rollback needs, and leaves no extra refs', async (t) => {
  const site = plainSite(t, { keep: 1, grace: 0 });
  await site.sync();
  const old = site.remote.tip('one');
  for (const name of ['main', 'one', 'two', 'staging']) site.remote.commit(name, { a: 'new' }, { from: null });
  await site.sync();
  const mirror = join(site.path('state/mirrors'), readdirSync(site.path('state/mirrors'))[0], 'repository.git');
  const inMirror = (...args) => site.remote.git('--git-dir', mirror, ...args);
  // Garbage calls for a packing, and only what is old gets pruned.
  site.remote.git(
    '-c',
    `alias.age=!touch ${mirror}/objects/pack/tmp_pack && find ${mirror}/objects -exec touch -d 2020-01-01 {} +`,
    'age',
  );
  await (await site.engine()).tidy();
  t.regex(inMirror('count-objects', '-v'), /^count: 0\n[^]*garbage: 0/);
  t.is(inMirror('cat-file', '-t', old), 'commit');
  t.is(inMirror('for-each-ref', 'refs/retained'), '');
});
