import { existsSync, lstatSync, readFileSync, readdirSync, readlinkSync, statSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { git } from '../support/remote.js';
import { actions, makeSite } from '../support/site.js';

const top = { 'states/top.sls': 'base: {}\n' };

for (const objectFormat of ['sha1', 'sha256']) {
  test(`a ${objectFormat} tree comes out exactly as committed`, async (t) => {
    const site = makeSite(t, { remote: { objectFormat } });
    const binary = Buffer.from([0, 255, 13, 10, 26, 128]);
    const texts = {
      ...top,
      'a b/"quoted".txt': 'q',
      "grüße/日本's.sls": 'u',
      'line\nbreak': 'n',
      '-rf': '',
      'crlf.txt': 'a\r\n',
    };
    const attributes = { '.gitattributes': '* text=auto eol=lf ident export-ignore\n' };
    const commit = site.remote.commit('main', {
      ...texts,
      ...attributes,
      'run.sh': { executable: 'q' },
      binary,
      alias: { link: 'run.sh' },
    });

    const run = await site.sync();

    t.like(run, {
      ok: true,
      environments: [{ target: 'salt', name: 'base', branch: 'main', action: 'created', commit }],
    });
    t.deepEqual(site.tree('base'), {
      ...texts,
      ...attributes,
      'run.sh': 'q',
      binary: binary.toString(),
      alias: { link: 'run.sh' },
    });
    t.deepEqual(readFileSync(join(site.dir, 'base/binary')), binary);
    const mode = (path) => statSync(join(site.dir, 'base', path)).mode & 0o777;
    t.deepEqual([mode('run.sh'), mode('a b/"quoted".txt'), mode('a b')], [0o755, 0o644, 0o755]);
  });
}

test('a name that is not UTF-8 keeps its bytes', async (t) => {
  const site = makeSite(t, { type: 'plain' });
  const name = Buffer.from('caf\xe9', 'latin1');
  const blob = git(site.remote.path, ['hash-object', '-w', '--stdin'], 'x');
  const tree = git(site.remote.path, ['mktree'], Buffer.concat([Buffer.from(`100644 blob ${blob}\t`), name]));
  site.remote.git('update-ref', 'refs/heads/main', site.remote.git('commit-tree', '-m', 'Latin', tree));
  await site.sync();
  t.deepEqual(readdirSync(join(site.dir, 'main'), 'buffer'), [name]);
  t.deepEqual((await (await site.engine()).verify({ trigger: 'cli', depth: 'content', repair: false }).done).drift, []);
});

test('a large file is streamed whole, and its neighbours come too', async (t) => {
  const site = makeSite(t, { type: 'plain' });
  const large = Buffer.alloc(5_000_000, 'abcdefg');
  site.remote.commit('main', { a: 'before', large, z: 'after' });
  await site.sync();
  t.true(readFileSync(join(site.dir, 'main/large')).equals(large));
  t.deepEqual([site.read('main/a'), site.read('main/z')], ['before', 'after']);
});

test('branches come, change and go, and only a changed config file restarts the master', async (t) => {
  const site = makeSite(t);
  site.remote.commit('main', top);
  site.remote.branch('feature/x');
  t.like(await site.sync(), { restarted: ['salt'] });
  t.deepEqual(site.environments(), ['base', 'feature_x']);
  t.regex(readlinkSync(join(site.dir, 'base')), /^\.gitroots\//);

  site.remote.commit('feature/x', { 'states/new.sls': 'new' });
  t.deepEqual(actions(await site.push('feature/x')), { feature_x: 'updated' });
  t.is(site.read('feature_x/states/new.sls'), 'new');
  t.is(site.restarts(), 1);

  site.remote.remove('feature/x');
  t.deepEqual(actions(await site.push('feature/x')), { base: 'unchanged', feature_x: 'removed' });
  t.deepEqual(site.environments(), ['base']);
  t.notRegex(readFileSync(site.path('roots.conf'), 'utf8'), /feature_x/);
  t.is(site.restarts(), 2);
});

test('a force-push, a file that becomes a folder, and "a" replaced by "a/b" all come through a push', async (t) => {
  const site = makeSite(t, { type: 'plain' });
  site.remote.commit('main', { thing: 'file', 'gone/file': 'x' });
  site.remote.branch('a');
  await site.sync();

  site.remote.commit('main', { 'thing/inner': 'folder', gone: 'now a file' }, { from: null });
  await site.push('main');
  t.deepEqual(site.tree('main'), { 'thing/inner': 'folder', gone: 'now a file' });

  site.remote.remove('a');
  site.remote.branch('a/b');
  t.like(actions(await site.push('a/b')), { a: 'removed', a_b: 'created' });
});

test('base follows a renamed default branch', async (t) => {
  const site = makeSite(t);
  site.remote.commit('main', top);
  await site.sync();
  const commit = site.remote.commit('trunk', { 'states/x': 'x' }, { from: 'main' });
  site.remote.setDefault('trunk');
  site.remote.remove('main');
  t.like(await site.sync(), { ok: true, environments: [{ name: 'base', branch: 'trunk', commit }], restarted: [] });
  t.deepEqual(site.environments(), ['base']);
});

test('a resync with nothing changed writes nothing under dir', async (t) => {
  const site = makeSite(t);
  site.remote.commit('main', {
    ...top,
    ...Object.fromEntries(Array.from({ length: 60 }, (_, n) => [`f${n}`, `${n}`])),
  });
  site.remote.branch('other');
  await site.sync({ trigger: 'startup' });
  const snapshot = () =>
    ['', ...readdirSync(site.dir, { recursive: true })].map((path) => [path, lstatSync(join(site.dir, path)).ctimeMs]);
  const before = snapshot();
  t.deepEqual(actions(await site.sync({ trigger: 'schedule' })), { base: 'unchanged', other: 'unchanged' });
  t.deepEqual(snapshot(), before);
});

test('--branch touches no other environment, and names a branch that does not exist', async (t) => {
  const site = makeSite(t, { type: 'plain' });
  site.remote.commit('main', { v: '1' });
  for (const name of ['one', 'two', 'gone']) site.remote.branch(name);
  await site.sync();
  for (const name of ['one', 'two']) site.remote.commit(name, { v: '2' });
  site.remote.remove('gone');

  t.deepEqual(actions(await site.sync({ branch: 'one' })), { one: 'updated' });
  t.like(await site.sync({ branch: 'typo' }), { ok: false, errors: [{ code: 'unknown_branch' }] });
  t.is(site.read('two/v'), '1');
  t.deepEqual(site.environments(), ['gone', 'main', 'one', 'two']);
  t.deepEqual(actions(await site.sync({ branch: 'gone' })), { gone: 'removed' });
});

test('a dry run shows the plan and the diff of the config file, and changes nothing', async (t) => {
  const site = makeSite(t);
  site.remote.commit('main', top);
  t.deepEqual(actions(await site.sync({ dryRun: true })), { base: 'created' });
  t.false(existsSync(site.dir));

  site.remote.branch('old');
  await site.sync();
  site.remote.remove('old');
  site.remote.branch('new');
  const run = await site.sync({ dryRun: true });
  t.deepEqual(actions(run), { base: 'unchanged', new: 'created', old: 'removed' });
  t.regex(run.config_diffs[0].diff, /^\+.*"new"/m);
  t.regex(run.config_diffs[0].diff, /^-.*"old"/m);
  t.deepEqual([site.environments(), site.restarts()], [['base', 'old'], 1]);
});

test('a hint with a name that is no ref is only a reason to look at everything', async (t) => {
  const site = makeSite(t, { type: 'plain' });
  site.remote.commit('main', { v: '1' });
  await site.sync();
  site.remote.commit('main', { v: '2' });
  t.deepEqual(actions(await site.push('x:refs/heads/main', '*')), { main: 'updated' });
});
