import { once } from 'node:events';
import { createServer } from 'node:http';
import test from 'ava';
import { syncOnServer } from '../../../dist/cli/remote-sync.js';
import { loadConfig } from '../../../dist/config/load.js';
import { startDaemon } from '../../support/daemon.js';
import { freePort, writeFiles } from '../../support/scratch.js';
import { actions, makeSite } from '../../support/site.js';
import { dnsServer } from './dns-server.js';

const site = makeSite(undefined, { top: { api: { token: 'tökén of the tests' } } });
const config = async () => loadConfig(site.file);
let daemon;

test.before(async () => {
  site.remote.commit('main', { 'states/top.sls': 'one' });
  daemon = await startDaemon(undefined, site);
});
test.after.always(() => daemon?.stop());

/** Gives the SRV name these ports, in this order. */
async function publish(t, ...ports) {
  const records = ports.map((port, priority) => ({ target: 'localhost', port: Number(port), priority }));
  process.env.GITROOTS_DNS_SERVER = (await dnsServer(t, { '_gitroots._tcp.example.test': records })).address;
}

async function serve(t, handle) {
  const server = createServer(handle).listen(0, '127.0.0.1');
  await once(server, 'listening');
  t.teardown(() => server.close());
  return server.address().port;
}

test.serial('a sync on a server passes its options on, and gives the run', async (t) => {
  site.remote.branch('a&b');
  const run = await syncOnServer(`${daemon.url}/`, { branch: 'a&b', dryRun: true, adopt: false }, config);
  t.deepEqual(actions(run), { 'a&b': 'created' });
  t.deepEqual(site.environments(), ['base']);
});

test.serial('a daemon is found by SRV, past a server that is down', async (t) => {
  await publish(t, await freePort(), new URL(daemon.url).port);
  t.true((await syncOnServer('http+srv://example.test', {}, config)).ok);
});

test.serial('with no SRV record, the plain host and port are used', async (t) => {
  await publish(t);
  t.true((await syncOnServer(`http+srv://localhost:${new URL(daemon.url).port}`, {}, config)).ok);
});

test.serial('a server that took the request is not passed over, whatever comes of it', async (t) => {
  const cases = [
    [(request) => request.destroy(), 'server_lost'],
    [(_, response) => response.writeHead(502).end('<html>'), 'server_refused'],
  ];
  for (const [handle, code] of cases) {
    await publish(t, await serve(t, handle), new URL(daemon.url).port);
    await t.throwsAsync(syncOnServer('http+srv://example.test', {}, config), { code });
  }
});

test.serial('the token comes from the file, else the environment, else the config', async (t) => {
  const noConfig = async () => loadConfig(site.path('absent.yaml'));
  await t.throwsAsync(syncOnServer(daemon.url, {}, noConfig), { code: 'token_missing' });
  process.env.GITROOTS_API_TOKEN = 'wrong';
  t.teardown(() => delete process.env.GITROOTS_API_TOKEN);
  await t.throwsAsync(syncOnServer(daemon.url, {}, config), { code: 'unauthorized' });
  writeFiles(site.root, { token: `${daemon.token}\r\n` });
  t.true((await syncOnServer(daemon.url, { tokenFile: site.path('token') }, noConfig)).ok);
});

test.serial('bad usage is told apart from failure', async (t) => {
  await t.throwsAsync(syncOnServer('localhost:8421', {}, config), { code: 'server_invalid' });
  t.like(await site.cli('sync', '--server', daemon.url, '--target', 'nothing'), { code: 2 });
});
