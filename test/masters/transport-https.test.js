import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { mkdirSync, readFileSync, readdirSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import test from 'ava';
import { commandLines, filesHolding, lfsPointer, sha256, startGitServer, startProxy } from '../support/git-server.js';
import { scratch, writeFiles } from '../support/scratch.js';
import { actions, gitroots, makeSite } from '../support/site.js';
import { makeCertificates } from './support/certificates.js';
import { startSshd } from './support/sshd.js';

const { ca, otherCa, tls } = makeCertificates(scratch());
const token = randomBytes(12).toString('hex');
const tracked = { '.gitattributes': '*.bin filter=lfs diff=lfs merge=lfs -text\n' };

async function served(t) {
  const site = makeSite(t);
  site.remote.commit('main', { 'states/a.sls': 'one', ...tracked });
  const server = await startGitServer(t, site.root, { login: `oauth2:${token}`, tls });
  const remote = `${server.url}/remote.git`;
  const use = (keys) =>
    site.configure({ sources: [{ remote }] }, { credentials: [{ url: remote, token, ca, ...keys }] });
  use({});
  return { site, server, use, error: async () => (await site.sync()).errors[0] };
}

test('HTTPS needs the private CA, unless checking is turned off', async (t) => {
  const { server, use, error } = await served(t);
  for (const untrusted of [undefined, otherCa, 'missing.pem']) {
    use({ ca: untrusted });
    const { code, message } = await error();
    t.is(code, 'certificate_untrusted', message);
  }
  t.deepEqual(server.requests, []);
  use({});
  t.is(await error(), undefined);
  use({ ca: undefined, ssl_verify: false });
  t.is(await error(), undefined);
  use({ token: 'wrong-token' });
  t.like(await error(), { code: 'token_refused' });
});

test('over HTTPS the token goes with the first request, a push takes three requests, and a resync one', async (t) => {
  const { site, server } = await served(t);
  await site.sync();
  const asked = async (work) => {
    server.requests.length = 0;
    t.deepEqual((await work()).errors, []);
    return server.requests.map(({ url, login }) => login && url.split(/[/?]/)[2]);
  };
  site.remote.commit('main', { 'states/a.sls': 'two' });
  t.deepEqual(await asked(() => site.push('main')), ['info', 'git-upload-pack', 'git-upload-pack']);
  t.is(site.read('base/states/a.sls'), 'two');
  t.deepEqual(await asked(() => site.sync()), ['info']);
});

test('a token that goes with the first request follows no redirect to another server', async (t) => {
  const { site, server, error } = await served(t);
  const other = await startGitServer(t, site.root, { tls });
  server.intercept = ({ url }, response) => response.writeHead(302, { location: other.url + url }).end();
  t.is(await error(), undefined);
  t.is(site.read('base/states/a.sls'), 'one');
  t.deepEqual(other.logins(), []);
  t.is(server.requests.filter(({ login }) => login !== '').length, 1, 'the redirect is remembered');
});

test('an expired token does not keep gitroots from a repository that needs none', async (t) => {
  const { server, error } = await served(t);
  server.login = undefined;
  server.intercept = ({ headers }, response) =>
    headers.authorization && response.writeHead(401, { 'www-authenticate': 'Basic realm="git"' }).end();
  t.is(await error(), undefined);
});

test('git and LFS go through a proxy with a password, and no secret shows', async (t) => {
  const { site, server, use, error } = await served(t);
  const proxy = await startProxy(t, server, { login: `u:p${token}` });
  site.remote.commit('main', { 'states/x.bin': server.store('large') });
  const seen = [];
  server.intercept = () => void seen.push(...commandLines());
  use({ proxy: `http://u:p${token}@${proxy.address}` });
  const result = await site.cli('sync', '--json');
  t.is(site.read('base/states/x.bin'), 'large');
  t.not(proxy.asked.length, 0);
  t.true(seen.some((line) => line.includes('git-lfs')));
  t.false(JSON.stringify([seen, result]).includes(token));
  t.deepEqual(filesHolding(site.root, token), [site.file]);
  use({ proxy: `http://u:wrong-word@${proxy.address}` });
  t.like(await error(), { code: 'proxy_refused' });
});

test('LFS files are content, and each is downloaded once', async (t) => {
  const { site, server } = await served(t);
  const large = randomBytes(5_000_000);
  const untracked = lfsPointer('not in LFS');
  site.remote.commit('main', {
    'states/large.bin': server.store(large),
    'states/run.bin': { executable: server.store('program') },
    'states/plain.bin': 'committed without LFS',
    'states/plain-large.bin': large,
    'states/empty.bin': '',
    'states/pointer.txt': untracked,
    '.lfsconfig': '[lfs]\nfetchexclude = *\n',
  });
  await site.sync();
  site.remote.branch('dev');
  t.deepEqual(actions(await site.sync()), { base: 'unchanged', dev: 'created' });
  for (const name of ['large', 'plain-large']) t.true(readFileSync(`${site.dir}/dev/states/${name}.bin`).equals(large));
  t.like(site.tree('base'), {
    'states/run.bin': 'program',
    'states/plain.bin': 'committed without LFS',
    'states/empty.bin': '',
    'states/pointer.txt': untracked,
  });
  t.is(statSync(`${site.dir}/base/states/run.bin`).mode & 0o777, 0o755);

  site.remote.commit('main', { 'states/a.sls': 'two', 'states/new.bin': server.store('new') });
  t.is((await site.cli('sync')).code, 0);
  t.is(site.read('base/states/new.bin'), 'new');
  t.deepEqual(new Set(server.downloads), new Set([large, 'program', 'new'].map(sha256)));
  t.is(server.downloads.length, 3);
});

test('an object that is missing or wrong fails its environment alone, until the server has it', async (t) => {
  const { site, server } = await served(t);
  site.remote.commit('missing', { 'states/x.bin': lfsPointer('late') }, { from: 'main' });
  site.remote.commit('wrong', { 'states/x.bin': server.store('right') }, { from: 'main' });
  site.remote.commit('torn', { 'states/x.bin': lfsPointer('torn').slice(0, 80) }, { from: 'main' });
  server.objects.set(sha256('right'), 'wrong');
  const run = await site.sync();
  const missing = 'failed:lfs_object_missing';
  t.deepEqual(actions(run), { base: 'created', missing, wrong: missing, torn: 'failed:lfs_pointer_invalid' });
  t.regex(run.environments.find(({ name }) => name === 'missing').message, /states\/x\.bin.*Object does not exist/);
  t.deepEqual(site.environments(), ['base']);

  server.store('late');
  server.store('right');
  t.like(actions(await site.sync()), { missing: 'created', wrong: 'created' });
  t.is(site.read('missing/states/x.bin'), 'late');
});

test('a cached object that has rotted is not served, and is downloaded again', async (t) => {
  const { site, server, error } = await served(t);
  site.remote.commit('dev', { 'states/x.bin': server.store('sound') }, { from: 'main' });
  await site.sync();
  const [cached] = filesHolding(site.path('state'), 'sound');
  writeFileSync(cached, 'rusty');
  // base shares no file with other environments, so it reads the object anew.
  site.remote.branch('main', 'dev');
  t.like(await error(), { code: 'lfs_object_damaged' });
  t.is(await error(), undefined);
  t.is(site.read('base/states/x.bin'), 'sound');
});

test("a pusher's .lfsconfig may name another server, but no local path, and gets no token for it", async (t) => {
  const { site, server } = await served(t);
  const open = await startGitServer(t, site.root);
  const closed = await startGitServer(t, site.root, { login: 'somebody:else' });
  const branch = (name, url, from) =>
    site.remote.commit(
      name,
      { '.lfsconfig': `[lfs]\nurl = ${url}\n`, 'states/x.bin': from.store(name) },
      { from: 'main' },
    );
  branch('open', `${open.url}/lfs`, open);
  branch('closed', `${closed.url}/lfs`, closed);
  branch('local', `file://${site.remote.path}`, server);
  t.deepEqual(actions(await site.sync()), {
    base: 'created',
    open: 'created',
    closed: 'failed:token_missing',
    local: 'failed:remote_untrusted',
  });
  t.is(site.read('open/states/x.bin'), 'open');
  t.deepEqual([...open.logins(), ...closed.logins()], []);
});

test('clean-up removes the LFS objects that no branch and no kept generation has', async (t) => {
  const { site, server } = await served(t);
  site.configure({ keep: 1, grace: 0 });
  const contents = ['first', 'second', 'third'];
  for (const content of contents) {
    site.remote.commit('main', { 'states/x.bin': server.store(content) });
    await site.sync();
  }
  const files = () => readdirSync(site.path('state/mirrors'), { recursive: true });
  const cached = () => contents.filter((content) => files().some((path) => path.endsWith(sha256(content))));
  const lfs = site.path(
    'state/mirrors',
    files().find((path) => path.endsWith('/lfs')),
  );
  writeFiles(lfs, { 'incomplete/half': 'cut off' });
  await (await site.engine()).tidy();
  t.deepEqual(cached(), contents, 'a build may be about to read a new object');
  execFileSync('find', [lfs, '-exec', 'touch', '-d', '2020-01-01', '{}', '+']);
  await (await site.engine()).tidy();
  t.deepEqual(cached(), ['second', 'third']);
  t.deepEqual(filesHolding(lfs, 'cut off'), []);
});

test('LFS works in a submodule of a local remote, also with safe.bareRepository=explicit', async (t) => {
  const site = makeSite(t);
  const lib = site.addRemote('my lib');
  const oid = sha256('local');
  writeFiles(lib.path, { [`lfs/objects/${oid.slice(0, 2)}/${oid.slice(2, 4)}/${oid}`]: 'local' });
  site.remote.commit('main', {
    '.gitmodules': '[submodule "lib"]\npath = states/lib\nurl = ../my lib.git\n',
    'states/lib': { submodule: lib.commit('main', { ...tracked, 'x.bin': lfsPointer('local') }) },
  });
  writeFileSync(site.path('.gitconfig'), '[safe]\nbareRepository = explicit\n');
  const env = { HOME: site.root, GIT_CONFIG_GLOBAL: site.path('.gitconfig') };
  const { stdout } = await gitroots(['--config', site.file, 'sync', '--json'], { env });
  t.deepEqual(JSON.parse(stdout).errors, []);
  t.is(site.read('base/states/lib/x.bin'), 'local');
});

test('an SSH remote hands out a ticket for LFS over HTTPS, which uses the CA for that host', async (t) => {
  const { site, server, error } = await served(t);
  const ticket = { href: `${server.url}/lfs`, header: { Authorization: `Basic ${btoa(server.login)}` } };
  mkdirSync(site.path('bin'));
  writeFileSync(site.path('bin/git-lfs-authenticate'), `#!/bin/sh\necho '${JSON.stringify(ticket)}'\n`, {
    mode: 0o755,
  });
  const sshd = await startSshd(t, {
    config: [`ForceCommand PATH=${site.path('bin')}:$PATH; eval "$SSH_ORIGINAL_COMMAND"`],
  });
  site.remote.commit('main', { 'states/x.bin': server.store('by ticket') });
  const credentials = [
    { url: 'ssh://', ssh_key: sshd.key, known_hosts: sshd.knownHosts },
    { url: 'https://127.0.0.1', ca },
  ];
  site.configure({ sources: [{ remote: sshd.url(site.remote.path) }] }, { credentials });
  t.is(await error(), undefined);
  t.is(site.read('base/states/x.bin'), 'by ticket');
});

test('without git-lfs, an environment that needs it fails and says so', async (t) => {
  const { site, server } = await served(t);
  site.remote.commit('dev', { 'states/x.bin': server.store('large') }, { from: 'main' });
  mkdirSync(site.path('bin'));
  for (const name of readdirSync('/usr/bin'))
    if (name !== 'git-lfs') symlinkSync(`/usr/bin/${name}`, site.path('bin', name));
  const { stdout } = await gitroots(['--config', site.file, 'sync', '--json'], { env: { PATH: site.path('bin') } });
  t.deepEqual(actions(JSON.parse(stdout)), { base: 'created', dev: 'failed:lfs_missing' });
});

test('an LFS server that hangs is waited for once a run, not once a branch', async (t) => {
  const { site, server } = await served(t);
  for (const name of ['a', 'b', 'c'])
    site.remote.commit(name, { 'states/x.bin': server.store(name) }, { from: 'main' });
  await site.sync({ dryRun: true });
  server.intercept = ({ url }) => url.includes('/lfs/');
  site.configure({}, { git_timeout: 15 });
  const hung = 'failed:remote_timeout';
  t.deepEqual(actions(await site.sync()), { base: 'created', a: hung, b: hung, c: hung });
  t.is(server.requests.filter(({ url }) => url.includes('/lfs/')).length, 1);

  server.intercept = undefined;
  t.deepEqual((await site.sync()).errors, []);
});
