import { hostname } from 'node:os';
import test from 'ava';
import { parseConfig } from '../../../dist/config/load.js';
import { freePort } from '../../support/scratch.js';
import { makeSite } from '../../support/site.js';

const targets = 'targets: { salt: { type: salt, dir: d, sources: [{ remote: r }] } }';
const fleetOf = (keys) => parseConfig(`${targets}\nfleet: ${keys}`, '/etc/gitroots.yaml').fleet;

test('a server is all that a fleet needs', (t) => {
  t.like(fleetOf('{ servers: "nats1:4223" }'), { servers: ['nats://nats1:4223'], name: 'default', node: hostname() });
});

test('mistakes in the fleet keys are named', (t) => {
  const mistakes = {
    '{ name: x }': /fleet.servers is required/,
    '{ servers: [] }': /at least one NATS server/,
    '{ servers: "http://a" }': /must be one URL such as/,
    '{ servers: "a,b" }': /must be one URL such as/,
    '{ servers: "nats://me:hunter2@a" }': /^(?!.*hunter2).*must hold no credentials/,
    '{ servers: a, name: a.b }': /fleet.name may hold only/,
    '{ servers: a, user: me }': /together with password/,
    '{ servers: a, token: t, creds_file: c }': /only one of/,
    '{ servers: a, tls: { cert: c } }': /cert and key/,
    '{ servers: a, node_timeout: 1 }': /between 3s and 1h/,
  };
  for (const [keys, message] of Object.entries(mistakes)) t.throws(() => fleetOf(keys), { message });
});

test('with NATS down, a sync deploys, restarts and says that it is alone', async (t) => {
  const site = makeSite(t, { top: { fleet: { servers: `127.0.0.1:${await freePort()}`, node: 'a' } } });
  site.remote.commit('main', { 'states/top.sls': 'one' });
  const { code, stderr } = await site.cli('sync');
  t.is(code, 0, stderr);
  t.regex(stderr, /alone.*ECONNREFUSED/);
  t.is(site.restarts(), 1);
  t.like(await site.cli('status', '--fleet'), { code: 1 });
});

test('status --fleet without a fleet names the key to set', async (t) => {
  const { code, stderr } = await makeSite(t).cli('status', '--fleet');
  t.is(code, 2);
  t.regex(stderr, /fleet\.servers/);
});
