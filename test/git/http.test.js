import { existsSync, writeFileSync } from 'node:fs';
import test from 'ava';
import { commandLines, filesHolding, setEnv, startGitServer, startProxy } from '../support/git-server.js';
import { freePort, until } from '../support/scratch.js';
import { actions, makeSite } from '../support/site.js';

const token = `tok'en $HOME-${process.pid}-@/%`;

async function served(t, options = { login: `deploy:${token}` }) {
  const site = makeSite(t);
  site.remote.commit('main', { 'states/a.sls': 'one' });
  const server = await startGitServer(t, site.root, options);
  const use = (remote, credentials = [], top = {}) =>
    site.configure({ sources: [{ remote }] }, { credentials, ...top });
  return { site, server, use, url: `${server.url}/remote.git` };
}

const firstError = async (site) => (await site.sync()).errors[0];

test('a token file syncs, and a wrong or missing token has its own message and leaves the environment', async (t) => {
  const { site, server, use, url } = await served(t);
  writeFileSync(site.path('token'), `\ufeff${token}\r\n`);
  use(url, [{ url: server.url, user: 'deploy', token_file: 'token' }]);
  t.deepEqual(actions(await site.sync()), { base: 'created' });

  writeFileSync(site.path('token'), 'expired-token');
  t.like(await firstError(site), { code: 'token_refused' });
  use(url, [{ url: `${server.url}/other`, user: 'deploy', token }]);
  t.like(await firstError(site), { code: 'token_missing' });
  t.is(site.read('base/states/a.sls'), 'one');
});

test('a token typed into the URL is in no process list, file or output', async (t) => {
  const { site, server, use, url } = await served(t);
  const typed = encodeURIComponent(token);
  use(url.replace('//', `//deploy:${typed}@`));
  const seen = [];
  server.intercept = () => void seen.push(...commandLines());
  const results = [await site.cli('sync', '--json'), await site.cli('status', '--json')];
  t.is(site.read('base/states/a.sls'), 'one');
  server.intercept = (_, response) => response.writeHead(500, { 'content-type': 'text/plain' }).end(`No: ${token}`);
  results.push(await site.cli('sync'));

  t.deepEqual(
    results.map(({ code }) => code),
    [0, 0, 1],
  );
  t.true(seen.some((line) => line.includes(url)));
  const mark = `HOME-${process.pid}`;
  t.false(JSON.stringify([seen, results]).includes(mark));
  t.deepEqual(filesHolding(site.root, mark), [site.file]);
});

test("a token in the user's place is sent as typed", async (t) => {
  const { site, use, url } = await served(t, { login: `${'a1'.repeat(20)}:` });
  use(url.replace('//', `//${'a1'.repeat(20)}@`));
  t.true((await site.sync()).ok);
});

for (const when of ['before', 'after']) {
  test(`a redirect ${when} the login takes no token to another server`, async (t) => {
    const { site, server, use, url } = await served(t);
    const other = await startGitServer(t, site.root, { login: 'somebody:else' });
    server.intercept = (request, response) =>
      (when === 'before' || request.headers.authorization) &&
      response.writeHead(302, { location: other.url + request.url }).end();
    use(url, [{ url: server.url, user: 'deploy', token }]);
    t.false((await site.sync()).ok);
    t.not(other.requests.length, 0);
    t.deepEqual(other.logins(), []);
  });
}

test('the redirect that forges answer a URL without .git with is followed', async (t) => {
  const { site, server, use } = await served(t);
  server.intercept = ({ url }, response) =>
    url.startsWith('/remote/') && response.writeHead(301, { location: url.replace('/remote/', '/remote.git/') }).end();
  use(`${server.url}/remote`, [{ url: `${server.url}/remote`, user: 'deploy', token }]);
  t.deepEqual(actions(await site.sync()), { base: 'created' });
});

test.serial("the operator's credential helper works, but never stores a configured token", async (t) => {
  const { site, server, use, url } = await served(t, { login: 'deploy:their-token' });
  const store = site.path('store');
  writeFileSync(site.path('.gitconfig'), `[credential]\nhelper = store --file ${store}\n`);
  writeFileSync(store, `${server.url.replace('//', '//deploy:their-token@')}\n`);
  setEnv(t, { HOME: site.root, GIT_CONFIG_GLOBAL: site.path('.gitconfig') });
  use(url);
  t.true((await site.sync()).ok);

  server.login = 'deploy:our-token';
  writeFileSync(site.path('token'), 'our-token');
  use(url, [{ url, user: 'deploy', token_file: 'token' }]);
  t.true((await site.sync()).ok);
  t.deepEqual(filesHolding(site.root, 'our-token'), [site.path('token')]);
  t.true(existsSync(store));
});

test.serial("the operator's proxy is used unless credentials name another, or none", async (t) => {
  const { site, server, use, url } = await served(t, {});
  const [theirs, ours] = [await startProxy(t, server), await startProxy(t, server, { login: 'u:proxy-word' })];
  setEnv(t, { http_proxy: `http://${theirs.address}` });
  const users = async (proxy) => {
    use(url, [{ url: server.url, proxy }]);
    t.deepEqual((await site.sync()).errors, []);
    return [theirs, ours].map(({ asked }) => asked.splice(0).length > 0);
  };
  t.deepEqual(await users(undefined), [true, false]);
  t.deepEqual(await users(`http://u:proxy-word@${ours.address}`), [false, true]);
  t.deepEqual(await users('none'), [false, false]);
  use(url, [{ url: server.url, proxy: `http://u:wrong-word@${ours.address}` }]);
  t.like(await firstError(site), { code: 'proxy_refused' });
});

test('a remote that is down, failing or not there says which', async (t) => {
  const { site, server, use, url } = await served(t, {});
  const codeOf = async (remote) => (use(remote), (await firstError(site)).code);
  t.is(await codeOf(`http://127.0.0.1:${await freePort()}/remote.git`), 'remote_unreachable');
  t.is(await codeOf(`${server.url}/nothing.git`), 'repository_not_found');
  t.is(await codeOf(site.path('nothing.git')), 'repository_not_found');
  server.intercept = (_, response) => response.writeHead(503).end();
  t.is(await codeOf(url), 'remote_unreachable');
});

test("a fetch that fails for the server's reasons is not answered with a new clone", async (t) => {
  const { site, server, use, url } = await served(t, {});
  use(url);
  await site.sync();
  site.remote.commit('dev', { 'states/a.sls': 'two' });
  const packet = (text) => (text.length + 4).toString(16).padStart(4, '0') + text;
  for (const [code, answer] of [
    ['remote_unreachable', packet('ERR GitLab is currently unable to handle this request due to load.')],
    ['fetch_failed', packet('ERR Something new went wrong.')],
    ['fetch_failed', '0100cut off'],
  ]) {
    server.requests.length = 0;
    // The listing needs no POST.
    server.intercept = ({ method }, response) => method === 'POST' && response.end(answer);
    const problem = await firstError(site);
    t.is(problem.code, code, problem.message);
    t.is(server.requests.filter(({ url }) => url.includes('/info/refs')).length, 2, 'one listing and one fetch');
  }
  server.intercept = undefined;
  t.deepEqual(actions(await site.sync()), { base: 'unchanged', dev: 'created' });
});

test('a remote that hangs is given up, and leaves no process', async (t) => {
  const { site, server, use, url } = await served(t, {});
  server.intercept = () => true;
  use(url, [], { git_timeout: 1 });
  t.like(await firstError(site), { code: 'remote_timeout' });
  await until(() => !commandLines().some((line) => line.includes(url)));
});
