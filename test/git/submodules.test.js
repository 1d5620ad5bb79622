import { readdirSync } from 'node:fs';
import test from 'ava';
import { resolveUrl } from '../../dist/git/submodules.js';
import { startGitServer } from '../support/git-server.js';
import { actions, makeSite } from '../support/site.js';

const gitmodules = (path, url, more = '') => `[submodule "a.b c"]\n\tpath = ${path}\n\turl = ${url}\n${more}`;

test('nested submodules with relative URLs are served as content, and follow their commits', async (t) => {
  const site = makeSite(t);
  const [outer, inner] = [site.addRemote('outer'), site.addRemote('deep/inner')];
  const innerCommit = inner.commit('main', { 'run.sh': { executable: 'inner' } });
  inner.commit('main', { 'run.sh': 'newer' });
  const first = outer.commit('main', {
    'init.sls': 'one',
    '.gitmodules': gitmodules('files/in', '../deep/inner.git'),
    'files/in': { submodule: innerCommit },
  });
  site.remote.commit('main', {
    '.gitmodules': `\ufeff${gitmodules('"states/my formula/"', '../outer.git').replaceAll('\n', '\r\n')}`,
    'states/my formula': { submodule: first },
  });
  t.deepEqual((await site.sync()).errors, []);
  t.like(site.tree('base'), { 'states/my formula/init.sls': 'one', 'states/my formula/files/in/run.sh': 'inner' });

  site.remote.commit('main', { 'states/my formula': { submodule: outer.commit('main', { 'init.sls': 'two' }) } });
  t.deepEqual(actions(await site.push('main')), { base: 'updated' });
  t.is(site.read('base/states/my formula/init.sls'), 'two');
});

test('a gitlink with no entry, or with update = none, is an empty folder', async (t) => {
  const site = makeSite(t);
  const gitlink = { submodule: 'a'.repeat(40) };
  const entry = gitmodules('states/off', '../nothing.git', '\tupdate = none\n');
  site.remote.commit('main', { '.gitmodules': entry, 'states/off': gitlink, 'states/stray': gitlink });
  t.true((await site.sync()).ok);
  for (const name of ['off', 'stray']) t.deepEqual(readdirSync(`${site.dir}/base/states/${name}`), []);
});

test('a bad submodule fails its own environment, and gets only the credentials that match it', async (t) => {
  const site = makeSite(t);
  const server = await startGitServer(t, site.root, { login: 'oauth2:team-token' });
  const other = await startGitServer(t, site.root, { login: 'somebody:else' });
  const [app, lib] = [site.addRemote('team/app'), site.addRemote('team/lib')];
  const commit = lib.commit('main', { 'init.sls': 'lib' });
  const branch = (name, url, submodule = commit) =>
    app.commit(name, { '.gitmodules': gitmodules('states/lib', url), 'states/lib': { submodule } }, { from: null });
  branch('main', '../lib.git');
  branch('local', lib.path);
  branch('elsewhere', `${other.url}/team/lib.git`);
  branch('beside', '../../remote.git');
  branch('unpushed', '../lib.git', 'b'.repeat(40));
  branch('broken', '"');
  site.configure(
    { sources: [{ remote: `${server.url}/team/app.git` }] },
    { credentials: [{ url: `${server.url}/team`, token: 'team-token' }] },
  );

  const run = await site.sync();
  t.deepEqual(actions(run), {
    base: 'created',
    local: 'failed:remote_untrusted',
    elsewhere: 'failed:token_missing',
    beside: 'failed:token_missing',
    unpushed: 'failed:submodule_commit_missing',
    broken: 'failed:git_file_invalid',
  });
  t.regex(run.environments.find(({ name }) => name === 'unpushed').message, /submodule states\/lib: .*b{40}/);
  t.is(site.read('base/states/lib/init.sls'), 'lib');
  t.deepEqual(other.logins(), []);
});

test("a relative URL starts at the parent's, and cannot leave its server", (t) => {
  t.is(resolveUrl('../b.git', 'https://example.com:8443/g/a.git/'), 'https://example.com:8443/g/b.git');
  t.is(resolveUrl('./b', 'ssh://git@example.com/a.git'), 'ssh://git@example.com/a.git/b');
  t.is(resolveUrl('../../h/b.git', 'git@example.com:g/a.git'), 'git@example.com:h/b.git');
  t.is(resolveUrl('../b.git', 'git@example.com:/srv/a.git'), 'git@example.com:/srv/b.git');
  t.is(resolveUrl('../b.git', 'file:///srv/a.git'), 'file:///srv/b.git');
  t.is(resolveUrl('../b.git', '/srv/a.git'), '/srv/b.git');
  t.throws(() => resolveUrl('../../example.net/b', 'https://example.com/a.git'), { code: 'remote_untrusted' });
});

test('a dead submodule that gives no file is never fetched, and one that a link leads into is', async (t) => {
  const site = makeSite(t, {
    target: ({ remote }) => ({ sources: [{ remote: remote.path, root: 'salt', mount: 'states' }] }),
  });
  const dead = { submodule: 'a'.repeat(40) };
  const lib = site
    .addRemote('lib')
    .commit('main', { motd: 'lib', '.gitmodules': gitmodules('ci', '../dead.git'), ci: dead });
  site.remote.commit('main', {
    '.gitmodules': `${gitmodules('docs/theme', '../dead.git')}[submodule "lib"]\npath = lib\nurl = ../lib.git\n`,
    'docs/theme': dead,
    lib: { submodule: lib },
    'salt/motd': { link: '../lib/motd' },
  });
  t.deepEqual((await site.sync()).errors, []);
  t.deepEqual(site.tree('base'), { 'states/motd': 'lib' });
});

test("a dead submodule in a module's spec, or in a folder that a module replaces, is never fetched", async (t) => {
  const site = makeSite(t, { type: 'puppet', target: { exclude_spec: true } });
  const dead = (path) => ({ '.gitmodules': gitmodules(path, '../dead.git'), [path]: { submodule: 'a'.repeat(40) } });
  const app = site.addRemote('app');
  app.commit('main', { 'init.pp': 'app', ...dead('spec/fixtures') });
  site.remote.commit('production', { Puppetfile: `mod 'app', git: '${app.path}'`, ...dead('modules/app') });
  t.deepEqual((await site.sync()).errors, []);
  t.is(site.read('production/modules/app/init.pp'), 'app');
});

test('"submodules: false" leaves them out at the next sync, and a source\'s setting beats the target\'s', async (t) => {
  const site = makeSite(t);
  const submodule = site.addRemote('lib').commit('main', { 'init.sls': '' });
  site.remote.commit('main', { '.gitmodules': gitmodules('states/lib', '../lib.git'), 'states/lib': { submodule } });
  for (const [target, source, served] of [
    [undefined, undefined, ['lib']],
    [false, undefined, []],
    [false, true, ['lib']],
    [true, false, []],
  ]) {
    site.configure({ submodules: target, sources: [{ remote: site.remote.path, submodules: source }] });
    t.true((await site.sync()).ok);
    t.deepEqual(readdirSync(`${site.dir}/base/states`), served);
  }
});
