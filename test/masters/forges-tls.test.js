import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { createServer as createTcpServer } from 'node:net';
import { join } from 'node:path';
import test from 'ava';
import { post } from '../../dist/system/post.js';
import { hookedRemote } from '../hooks/support.js';
import { startDaemon } from '../support/daemon.js';
import { scratch, until } from '../support/scratch.js';
import { makeSite } from '../support/site.js';

const folder = scratch();
const tls = { cert: join(folder, 'cert.pem'), key: join(folder, 'key.pem') };
const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -addext';
execFileSync('openssl', [...request.split(' '), 'subjectAltName=IP:127.0.0.1', '-out', tls.cert, '-keyout', tls.key], {
  stdio: 'pipe',
});

async function listen(t, server) {
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  t.teardown(() => server.close());
  return `https://127.0.0.1:${server.address().port}`;
}

test('the hook reaches a daemon over TLS only if it trusts its certificate', async (t) => {
  const remote = hookedRemote(t, []);
  remote.commit('main', { 'states/a.sls': 'one' });
  const site = makeSite(t, {
    target: { sources: [{ remote: remote.path }] },
    top: { tls, webhook: { secret: 'hook-secret' } },
  });
  remote.git('config', 'gitroots.url', (await startDaemon(t, site)).url);
  remote.commit('main', { 'states/a.sls': 'two' });
  t.regex((await remote.feed()).output, /was not told of this push: curl: \(60\)/);
  remote.git('config', 'gitroots.caFile', tls.cert);
  t.deepEqual(await remote.feed(), { code: 0, output: '' });
  await until(() => site.read('base/states/a.sls') === 'two');
});

test('a report goes only to a server whose certificate is trusted', async (t) => {
  let requests = 0;
  const stop = new AbortController();
  const server = createServer({ cert: readFileSync(tls.cert), key: readFileSync(tls.key) }, (_, response) =>
    response.end(String(++requests)),
  );
  const url = await listen(t, server);
  await post({ url, body: {}, ca: tls.cert }, stop.signal);
  await t.throwsAsync(post({ url, body: {} }, stop.signal), { message: /self.signed certificate/ });
  t.is(requests, 1);
});

test('gitroots sync deploys and exits though the chat server never finishes its handshake', async (t) => {
  const silent = createTcpServer((socket) => socket.on('error', () => {}).resume());
  const site = makeSite(t, {
    target: { after: [['false']] },
    top: { report: { chat: { url: await listen(t, silent) } } },
  });
  site.remote.commit('main', { 'states/a.sls': 'one' });
  const { code, stderr } = await site.cli('sync');
  t.is(code, 1);
  t.regex(stderr, /Chat message not sent: it had not answered when gitroots stopped/);
  t.deepEqual(site.environments(), ['base']);
});
