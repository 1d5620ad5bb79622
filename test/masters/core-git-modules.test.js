import { existsSync, readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { startForge } from '../support/puppet-forge.js';
import { actions } from '../support/site.js';
import { refCases } from '../targets/puppet/ref-cases.js';
import { moduleSite } from '../targets/puppet/site.js';

function addModule(site, name = 'module') {
  const remote = site.addRemote(name);
  const first = remote.commit('main', { v: 'first', 'spec/a_spec.rb': '' });
  remote.tag('v1', 'main', { annotated: true });
  remote.commit('main', { v: 'main' });
  remote.commit('next', { v: 'next' }, { from: 'main' });
  return {
    remote,
    first,
    mod: (title, options = '') => `mod '${title}', git: '${remote.path}'${options && `, ${options}`}`,
  };
}

const versions = (site, environment = 'production') =>
  Object.fromEntries(
    Object.entries(site.tree(environment)).flatMap(([path, text]) =>
      path.endsWith('/v') ? [[path.replace(/^modules\/|\/v$/g, ''), text]] : [],
    ),
  );

test('each way to name a ref finds its commit', async (t) => {
  const { site, puppetfile } = await moduleSite(t);
  const { remote, first, mod } = addModule(site);
  remote.branch('both', 'next');
  remote.tag('both', first);
  puppetfile(
    'production',
    mod('head'),
    mod('branch', "branch: 'next'"),
    mod('tag', "tag: 'v1'"),
    mod('commit', `commit: '${first}'`),
    mod('short', `ref: '${first.slice(0, 6)}'`),
    mod('full_ref', "ref: 'refs/heads/both'"),
    mod('tag_first', "ref: 'both'"),
    mod('misnamed', "tag: 'next'"),
    mod('fallback', "ref: 'gone', default_branch: 'v1'"),
    mod('g10k', "link: true, fallback: 'gone|next'"),
    mod('optional', 'link: true, ignore_unreachable: true'),
  );
  const run = await site.sync();
  t.deepEqual(run.errors, []);
  t.deepEqual(versions(site), {
    ...{ head: 'main', branch: 'next', tag: 'first', commit: 'first', short: 'first', full_ref: 'next' },
    ...{ tag_first: 'first', misnamed: 'next', fallback: 'first', g10k: 'next' },
  });
  t.regex(run.warnings[0].message, /Puppetfile:11: module optional: .* has no "production"/);
  const deploys = JSON.parse(site.read('production/.r10k-deploy.json')).module_deploys;
  t.deepEqual(deploys[2], { name: 'tag', version: 'v1', sha: first });
});

test('a module replaces its whole folder, goes where it is told, and disappears with its line', async (t) => {
  const { site, puppetfile } = await moduleSite(t, { exclude_spec: true, default_ref: 'next' });
  const { mod } = addModule(site);
  site.remote.commit('production', { 'modules/a/old': '', 'modules/own/v': 'own' });
  puppetfile(
    'production',
    mod('a'),
    "mod 'own', local: true",
    mod('data', "install_path: '.'"),
    "moduledir 'vendor'",
    mod('b', 'exclude_spec: false'),
  );
  await site.sync();
  t.deepEqual(versions(site), { a: 'next', own: 'own', data: 'next', 'vendor/b': 'next' });
  const has = (path) => existsSync(join(site.dir, 'production', path));
  t.deepEqual(['modules/a/old', 'modules/a/spec', 'data/spec', 'vendor/b/spec'].map(has), [false, false, true, true]);

  puppetfile('production', '');
  await site.push('production');
  t.deepEqual(versions(site), { own: 'own' });
});

test('a push to a module updates exactly the environments that follow that branch', async (t) => {
  const { site, puppetfile } = await moduleSite(t);
  const { remote, mod } = addModule(site);
  const pushed = (branch) => site.sync({ trigger: 'webhook', remotes: [remote.path], refs: [`refs/heads/${branch}`] });
  const updated = (run) => run.environments.filter(({ action }) => action !== 'unchanged').map(({ name }) => name);
  puppetfile('production', mod('a', "tag: 'v1'"));
  puppetfile('staging', mod('a', "branch: 'next'"));
  puppetfile('fix/it', mod('a', "branch: :control_branch, default_branch: 'main'"));
  await site.sync();

  remote.commit('next', { v: 'next 2' });
  t.deepEqual(updated(await pushed('next')), ['staging']);
  remote.commit('fix/it', { v: 'fixed' });
  t.deepEqual(updated(await pushed('fix/it')), ['fix_it']);
  t.deepEqual(
    ['production', 'staging', 'fix_it'].map((name) => versions(site, name).a),
    ['first', 'next 2', 'fixed'],
  );
  remote.remove('fix/it');
  await pushed('fix/it');
  t.is(versions(site, 'fix_it').a, 'main');
});

test("a push to the control repository brings what no hook has announced of its modules' branches", async (t) => {
  const { site, puppetfile } = await moduleSite(t);
  const { remote, mod } = addModule(site);
  puppetfile('production', mod('a', "branch: 'main'"));
  await site.sync();
  const hook = () => site.sync({ trigger: 'webhook', remotes: [site.remote.path], refs: ['refs/heads/production'] });
  remote.commit('main', { v: 'moved' });
  site.remote.commit('production', { uses: 'it' });
  await hook();
  t.deepEqual(versions(site), { a: 'moved' });
  remote.commit('new', { v: 'new' });
  puppetfile('production', mod('a', "ref: 'new'"));
  await hook();
  t.deepEqual(versions(site), { a: 'new' });
});

test("a module's remote that is down holds up no push, and makes no module fall back or go", async (t) => {
  const { site, puppetfile } = await moduleSite(t);
  const { remote, mod } = addModule(site);
  puppetfile('production', mod('a', "ref: 'next'"), mod('b', "branch: :control_branch, default_branch: 'main'"));
  site.remote.branch('fallback');
  site.remote.branch('optional');
  await site.sync();
  renameSync(remote.path, `${remote.path}.gone`);
  site.remote.commit('production', { new: '' });
  puppetfile('fallback', mod('a', "tag: 'v2', default_branch: 'main'"));
  puppetfile('optional', mod('a', "tag: 'v2', ignore_unreachable: true"));
  const run = await site.sync();
  t.false(run.ok);
  t.deepEqual(run.environments.map(({ name, action }) => `${name} ${action}`).sort(), [
    'fallback failed',
    'optional failed',
    'production updated',
  ]);
  t.deepEqual(versions(site), { a: 'next', b: 'main' });
});

test('a control repository on another host cannot name a local path', async (t) => {
  const { site, puppetfile } = await moduleSite(t);
  const { remote } = addModule(site);
  puppetfile('production', `mod 'a', git: '${remote.path}'`);
  puppetfile('url', `mod 'a', git: 'file://${remote.path}'`);
  site.remote.git('update-server-info');
  const host = await startForge(t);
  host.intercept = ({ url }, response) => {
    const path = join(site.remote.path, url.split('?')[0]);
    return existsSync(path) && response.end(readFileSync(path));
  };
  site.configure({ sources: [{ remote: host.url }] });
  const run = await site.sync();
  t.deepEqual([run.environments.length, site.environments()], [2, []]);
  for (const { message } of run.environments) t.regex(message, /Puppetfile:1: module a: .*local/);
});

test('pinned modules need their remote only once', async (t) => {
  const { site, puppetfile } = await moduleSite(t);
  const { remote, first, mod } = addModule(site);
  puppetfile('production', mod('a', "tag: 'v1'"), mod('b', "ref: 'v1'"), mod('c', `ref: '${first}'`));
  await site.sync();
  renameSync(remote.path, `${remote.path}.gone`);
  site.remote.branch('topic');
  const { code, stdout } = await site.cli('sync', '--json');
  t.deepEqual([code, actions(JSON.parse(stdout))], [0, { production: 'unchanged', topic: 'created' }]);
});

test('a fault keeps its environment whole, names line and module, and holds up no other', async (t) => {
  const { site, puppetfile } = await moduleSite(t);
  const { mod } = addModule(site);
  const faults = {
    syntax: ["mod 'b' if true", /Puppetfile:2: .*found "if true"/],
    ref: [mod('b', "ref: 'v9', default_branch: 'gone'"), /Puppetfile:2: module b: .* has no "v9" and no "gone"/],
    remote: [`mod 'b', git: '${site.path('none.git')}'`, /Puppetfile:2: module b: .*none\.git/],
    version: ["mod 'o/b', '1.0.0'", /Puppetfile:2: module b: .* has no version 1.0.0 of o-b/],
    module: ["mod 'o/b', :latest", /Puppetfile:2: module b: .* has no module o-b/],
    moduledir: [`moduledir '../x'; ${mod('b')}`, /Puppetfile:2: module b: moduledir "..\/x" must be/],
  };
  puppetfile('production', mod('a', "tag: 'v1'"));
  for (const branch of Object.keys(faults)) site.remote.branch(branch);
  await site.sync();

  puppetfile('production', mod('a'));
  for (const [branch, [line]] of Object.entries(faults)) puppetfile(branch, mod('a'), line);
  const run = await site.sync();
  t.deepEqual(versions(site), { a: 'main' });
  for (const [name, [, message]] of Object.entries(faults)) {
    t.regex(run.environments.find((result) => result.name === name && result.action === 'failed').message, message);
    t.deepEqual(versions(site, name), { a: 'first' });
  }
});

test("the Puppetfile is found below a source's root, under another name, and behind a link", async (t) => {
  const { site } = await moduleSite(t, { puppetfile: 'Puppetfile.r10k' });
  const { mod } = addModule(site);
  site.configure({ sources: [{ remote: site.remote.path, root: 'puppet' }] });
  site.remote.commit('production', { 'puppet/Puppetfile.r10k': { link: 'lists/all' }, 'puppet/lists/all': mod('a') });
  t.deepEqual((await site.sync()).errors, []);
  t.deepEqual(versions(site), { a: 'main' });
});

test('a module falls back as in r10k 5, and may name any ref or an annotated tag by its id', async (t) => {
  const { site, puppetfile } = await moduleSite(t, { default_ref: 'next' });
  const { lines, expected } = refCases(site);
  puppetfile('production', ...lines);
  puppetfile('typo', `mod 'a', git: '${site.path('module.git')}', tag: 'v9'`);
  const run = await site.sync();
  t.deepEqual(actions(run), { production: 'created', typo: 'failed:module_ref_missing' });
  t.deepEqual(versions(site), expected);
  t.deepEqual(run.warnings, []);
});

test("a module follows a pull request's ref, stays while the remote is down, and falls back when the ref goes", async (t) => {
  const { site, puppetfile } = await moduleSite(t);
  const { remote, mod } = addModule(site);
  remote.git('update-ref', 'refs/pull/7/head', 'v1^{}');
  puppetfile('production', mod('a', "ref: 'refs/pull/7/head', default_branch: 'main'"));
  await site.sync();
  remote.git('update-ref', 'refs/pull/7/head', 'next');
  await site.sync();
  t.deepEqual(versions(site), { a: 'next' });

  renameSync(remote.path, `${remote.path}.gone`);
  site.remote.commit('production', { new: '' });
  const run = await site.push('production');
  t.deepEqual([run.ok, actions(run), versions(site)], [false, { production: 'updated' }, { a: 'next' }]);

  renameSync(`${remote.path}.gone`, remote.path);
  remote.git('update-ref', '-d', 'refs/pull/7/head');
  await site.sync();
  t.deepEqual(versions(site), { a: 'main' });
});

test('strip_component shortens the names of environments, and modules still follow the whole branch', async (t) => {
  const { site, puppetfile } = await moduleSite(t);
  const { remote, mod } = addModule(site);
  remote.branch('env/test', 'next');
  for (const branch of ['production', 'env/test', 'env/production', 'my/env/x'])
    puppetfile(branch, mod('a', "branch: :control_branch, default_branch: 'main'"));
  site.configure({ sources: [{ remote: site.remote.path, strip_component: 'env/' }] });
  const run = await site.sync();
  t.deepEqual(site.environments(), ['my_env_x', 'production', 'test']);
  t.like(
    run.environments.find(({ action }) => action === 'held'),
    { branch: 'env/production', code: 'name_clash' },
  );
  t.deepEqual(versions(site, 'test'), { a: 'next' });

  site.configure({ sources: [{ remote: site.remote.path, strip_component: '/(my|env)/|test/' }] });
  const emptied = (await site.sync()).environments.find(({ code }) => code === 'name_unusable');
  t.regex(emptied.message, /"env\/test" is not deployed: strip_component leaves nothing/);
  t.true(site.environments().includes('x'));
});
