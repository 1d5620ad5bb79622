import { readFileSync, renameSync } from 'node:fs';
import test from 'ava';
import { parse } from 'yaml';
import { actions, makeSite } from '../support/site.js';

const changed = (run) =>
  Object.entries(actions(run)).flatMap(([name, action]) => (action === 'unchanged' ? [] : `${name} ${action}`));
const messages = (run) => run.errors.map(({ message }) => message).join('\n');
const roots = (site) => parse(readFileSync(site.path('roots.conf'), 'utf8'));

/** A site with the branches main and dev, and a second remote as its second source. */
function layered(t, files, keys) {
  const site = makeSite(t);
  site.remote.commit('main', { 'states/top.sls': 'main' });
  site.remote.commit('dev', { 'states/top.sls': 'dev' });
  const other = site.addRemote('other');
  other.commit('main', files);
  const use = (more) =>
    site.configure({ sources: [{ remote: site.remote.path }, { remote: other.path, name: 'other', ...more }] });
  use(keys);
  return { site, other, use };
}

test('the first layer wins, and a push to a formula updates only the environments that use that branch', async (t) => {
  const files = { README: 'no', 'lib/top.sls': 'hidden', 'lib/nginx.sls': 'one' };
  const { site, other } = layered(t, files, {
    ref: 'main',
    root: 'lib',
    mount: 'states',
    overrides: { dev: { ref: 'next' } },
  });
  other.branch('next');
  site.remote.branch('qa');
  await site.sync();
  t.deepEqual(site.tree('base'), { 'states/top.sls': 'main', 'states/nginx.sls': 'one' });
  other.commit('main', { 'lib/nginx.sls': 'two' });
  t.deepEqual(changed(await site.push('main')), ['base updated', 'qa updated']);
  t.deepEqual(
    ['qa', 'dev'].map((name) => site.read(`${name}/states/nginx.sls`)),
    ['two', 'one'],
  );
  t.is(site.restarts(), 1);
});

test('states and pillar from two repositories go live in one generation, and a fallback gives way to a new branch', async (t) => {
  const { site, other } = layered(t, { 'data.sls': 'one' }, { mount: 'pillar', environments: false, fallback: 'main' });
  await site.sync();
  site.remote.commit('main', { 'states/top.sls': 'two' });
  other.commit('main', { 'data.sls': 'two' });
  await site.sync();
  t.deepEqual(site.tree('base'), { 'states/top.sls': 'two', 'pillar/data.sls': 'two' });
  t.is((await site.engine()).history('base').length, 2);
  other.commit('dev', { 'data.sls': 'own' });
  t.deepEqual(changed(await site.push('dev')), ['dev updated']);
  t.is(site.read('dev/pillar/data.sls'), 'own');
  other.remove('dev');
  await site.push('dev');
  t.is(site.read('dev/pillar/data.sls'), 'two');
});

test('tags, annotated or not, and names with slashes are environments on request', async (t) => {
  const site = makeSite(t, {
    target: ({ remote }) => ({ slashes: true, sources: [{ remote: remote.path, tags: true }] }),
  });
  site.remote.commit('main', { 'states/a': 'tagged' });
  site.remote.tag('v1');
  site.remote.tag('release/2', 'main', { annotated: true });
  site.remote.commit('main', { 'states/a': 'later' });
  await site.sync();
  t.deepEqual(Object.keys(roots(site).file_roots), ['base', 'release/2', 'v1']);
  t.deepEqual(roots(site).file_roots['release/2'], [`${site.dir}/release_2/states`]);
  t.deepEqual(
    ['release_2', 'v1'].map((name) => site.read(`${name}/states/a`)),
    ['tagged', 'tagged'],
  );
  site.remote.git('tag', '-d', 'release/2');
  t.deepEqual(changed(await site.sync()), ['release/2 removed']);
});

test('a layer whose remote is down keeps its content, and nothing goes live without one that was never fetched', async (t) => {
  const { site, other } = layered(t, { 'data.sls': 'kept' }, { mount: 'pillar', ref: 'main' });
  const away = `${other.path}.away`;
  renameSync(other.path, away);
  t.deepEqual(actions(await site.sync()), { base: 'failed:source_unavailable', dev: 'failed:source_unavailable' });
  t.deepEqual(site.environments(), []);
  renameSync(away, other.path);
  await site.sync();
  renameSync(other.path, away);
  site.remote.commit('main', { 'states/top.sls': 'new' });
  const run = await site.sync();
  t.false(run.ok);
  t.regex(messages(run), /other/);
  t.deepEqual(site.tree('base'), { 'states/top.sls': 'new', 'pillar/data.sls': 'kept' });
});

test('a wrong ref, root or mount, or a file against a folder, names the source and the path, and base stays', async (t) => {
  const { site, other, use } = layered(t, { 'lib/a': 'a' }, {});
  use({ ref: other.tip('main').slice(0, 10) });
  await site.sync();
  for (const [keys, message] of [
    [{ ref: 'v9' }, /other.*v9/],
    [{ ref: 'abcdef12' }, /other.*abcdef12|abcdef12.*other/],
    [{ ref: 'main', root: 'nowhere' }, /other.*nowhere|nowhere.*other/],
    [{ ref: 'main', mount: 'states/top.sls' }, /other.*states\/top.sls|states\/top.sls.*other/],
  ]) {
    use(keys);
    t.regex(messages(await site.sync()), message);
    t.deepEqual(site.tree('base'), { 'states/top.sls': 'main', 'lib/a': 'a' });
  }
  use({ mount: '../outside' });
  await t.throwsAsync(site.sync(), { message: /sources\[1\]\.mount "\.\.\/outside"/ });
});

test("base stays with its branch when any source's default changes", async (t) => {
  const { site, other } = layered(t, { 'data.sls': 'old' }, { mount: 'pillar', environments: false });
  await site.sync();
  other.commit('trunk', { 'data.sls': 'new' });
  other.setDefault('trunk');
  t.like((await site.sync()).warnings, [{ code: 'default_branch_changed' }]);
  t.is(site.read('base/pillar/data.sls'), 'old');
  other.remove('main');
  t.deepEqual(changed(await site.sync()), ['base updated']);
  t.is(site.read('base/pillar/data.sls'), 'new');
});

test('a base without states fails and names the mount, where another branch may have none', async (t) => {
  const site = makeSite(t);
  site.remote.commit('main', { 'top.sls': '' });
  site.remote.branch('docs');
  const run = await site.sync();
  t.deepEqual(actions(run), { base: 'failed:states_missing', docs: 'created' });
  t.regex(messages(run), /mount: states/);
});

test('a hidden pillar top file, a link into pillar and a name that Salt misreads each give a warning', async (t) => {
  const { site } = layered(t, { 'top.sls': 'second' }, { mount: 'pillar', ref: 'main' });
  site.remote.commit('1.10', { 'pillar/top.sls': 'first', 'states/leak': { link: '../pillar/top.sls' } });
  const { warnings } = await site.sync();
  t.is(warnings.length, 3);
  t.true(['name_misread', 'pillar_top_hidden'].every((code) => warnings.some((warning) => warning.code === code)));
  t.deepEqual(site.tree('1.10'), { 'pillar/top.sls': 'first' });
});

test('states cannot reach pillar through a folder that lies outside both', async (t) => {
  const site = makeSite(t);
  const links = { 'states/lib': { link: '../lib' }, 'lib/leak': { link: '../pillar/secret.sls' } };
  site.remote.commit('main', { 'states/top.sls': '', 'pillar/secret.sls': 'secret', ...links });
  t.like((await site.sync()).warnings, [{ code: 'unsafe_symlink' }]);
  t.throws(() => site.read('base/states/lib/leak'), { code: 'ENOENT' });
});

test('an optional source passes over a missing root or ref, or a clash, with a warning', async (t) => {
  const { site, use } = layered(t, { 'lib/a': 'a' }, {});
  for (const [keys, code] of [
    [{ ref: 'v9' }, 'ref_missing'],
    [
      { base: 'master', fallback: 'master', branches: { exclude: ['main'] }, overrides: { qa: { ref: 'v9' } } },
      'ref_missing',
    ],
    [{ ref: 'main', root: 'nowhere' }, 'root_missing'],
    [{ ref: 'main', mount: 'states/top.sls' }, 'layer_conflict'],
  ]) {
    use({ optional: true, ...keys });
    const { errors, warnings } = await site.sync();
    t.deepEqual([errors, [...new Set(warnings.map((warning) => warning.code))]], [[], [code]]);
    t.deepEqual([site.environments(), site.tree('base')], [['base', 'dev'], { 'states/top.sls': 'main' }]);
  }
});

test('an optional remote may be empty, unless it is a live layer', async (t) => {
  const { site, other } = layered(t, {}, { optional: true, base: 'main', mount: 'pillar' });
  other.remove('main');
  t.like(await site.sync(), { errors: [], warnings: [{ code: 'remote_empty' }] });
  site.remote.commit('dev', { 'states/top.sls': 'new' });
  t.deepEqual(actions(await site.push('dev')), { dev: 'updated' });
  other.commit('main', { 'data.sls': 'kept' });
  await site.sync();
  other.remove('main');
  site.configure({}, { state_dir: site.path('new-state') });
  t.like(await site.cli('sync'), { code: 1 });
  t.is(site.read('base/pillar/data.sls'), 'kept');
});

test('base keeps a live layer whose ref is deleted, and its last states, even if the sources are optional', async (t) => {
  const { site, other } = layered(t, { 'data.sls': 'kept' }, {});
  const states = { remote: site.remote.path, root: 'states', mount: 'states', optional: true };
  site.configure({ sources: [states, { remote: other.path, ref: 'stable', mount: 'pillar', optional: true }] });
  other.branch('stable');
  await site.sync();
  site.remote.commit('main', { states: null, README: '' });
  t.like(actions(await site.sync()), { base: 'failed:states_missing' });
  other.remove('stable');
  t.like(actions(await site.sync()), { base: 'failed:ref_missing' });
  t.deepEqual(site.tree('base'), { 'states/top.sls': 'main', 'pillar/data.sls': 'kept' });
});

test('when a directory passes to an environment of another name, nothing of the old name remains', async (t) => {
  const site = makeSite(t);
  site.remote.commit('main', { 'states/a': '' });
  site.remote.branch('feature/x');
  await site.sync();
  const rename = () => site.remote.git('branch', '-m', 'feature/x', 'feature_x');
  for (const [change, name] of [
    [() => site.configure({ slashes: true }), 'feature/x'],
    [() => site.configure({ slashes: false }), 'feature_x'],
    [() => site.configure({ slashes: true }), 'feature/x'],
    [rename, 'feature_x'],
  ]) {
    change();
    t.like(await site.sync(), { errors: [], drift: [] });
    t.deepEqual(Object.keys(roots(site).file_roots), ['base', name]);
    const again = await site.sync();
    t.deepEqual([actions(again), again.drift], [{ base: 'unchanged', [name]: 'unchanged' }, []]);
  }
});
