import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import test from 'ava';
import { startDaemon } from '../support/daemon.js';
import { freePort, until } from '../support/scratch.js';
import { gitroots } from '../support/site.js';
import { agreed, makeFleet, oneAtATime, webhook } from './support/fleet.js';
import { startNats, startServer } from './support/nats.js';

// One story: three daemons find a three-node NATS cluster through dnsmasq, and each test breaks something more.

process.setMaxListeners(0); // Each server and scratch folder has a listener that cleans up after it.

const names = ['a', 'b', 'c'];
// Longer than an election in NATS, as it has to be.
const fleet = makeFleet(undefined, { servers: 'nats+srv://fleet.test', node_timeout: 20 });
const nodes = names.map((name) => fleet.node(name));
const daemons = {};
let nats, dns, env;

const start = async (node, options) => (daemons[node.name] = await startDaemon(undefined, node, { env, ...options }));
const cli = (node, ...args) => gitroots(['--config', node.file, ...args], { env });
const fleetOf = async (name) => (await daemons[name].get('/status')).body.fleet;

function assertRolled(t, expected) {
  const lines = fleet.restarts();
  t.deepEqual(lines, oneAtATime(lines));
  t.deepEqual([...new Set(lines.map((line) => line.split(' ')[1]))].sort(), expected);
  fleet.forgetRestarts();
}

/** Pushes a new branch, which makes every master restart, and gives the first to go down. It stays down. */
async function beginRollingRestart(branch) {
  fleet.set('hang', names);
  fleet.commit(branch, branch);
  await webhook(daemons.a, branch);
  await fleet.converged(nodes, branch, branch);
  return (await until(() => fleet.restarts()[0])).split(' ')[1];
}

test.before(async () => {
  nats = await startNats(undefined, { count: 3 });
  const [dnsPort, deadPort] = [await freePort(), await freePort()];
  for (const node of nodes) node.configure({}, { listen: await freePort(), log_level: 'debug' });
  const record = (service, port, priority) => `--srv-host=_${service}._tcp.fleet.test,localhost,${port},${priority},10`;
  const settings = [
    '--no-daemon',
    '--conf-file=/dev/null',
    '--no-resolv',
    '--no-hosts',
    '--local=/test/',
    '--local-ttl=5',
  ];
  const records = [
    ...['nats', 'gitroots'].map((service) => record(service, deadPort, 0)),
    ...nats.servers.map(({ port }) => record('nats', port, 1)),
    ...nodes.map((node, at) => record('gitroots', node.config.listen, 1 + at)),
  ];
  const address = ['--listen-address=127.0.0.1', '--bind-interfaces', `--port=${dnsPort}`];
  dns = await startServer('dnsmasq', [...settings, ...address, ...records], /started/);
  env = { GITROOTS_DNS_SERVER: `127.0.0.1:${dnsPort}` };
  fleet.commit('one');
  fleet.commit('good', 'stable');
  await Promise.all(nodes.map((node) => start(node)));
  await agreed(daemons.a, 3);
  fleet.forgetRestarts();
});

test.afterEach.always((t) => {
  if (t.passed) return;
  for (const [name, daemon] of Object.entries(daemons)) {
    for (const { time, msg } of daemon.logs().slice(-20)) t.log(name, time, msg);
  }
  for (const server of nats.servers)
    t.log(
      server.name,
      server
        .log()
        .match(/.*(JetStream cluster|WRN).*/g)
        ?.slice(-15)
        .join('\n'),
    );
});

test.after.always(async () => {
  await Promise.all(Object.values(daemons).map((daemon) => daemon.stop('SIGKILL')));
  await Promise.all([nats?.stop(), dns?.stop()]);
});

test.serial('one webhook brings a push to all three nodes, and one command shows that they agree', async (t) => {
  const commit = fleet.commit('two');
  t.is((await webhook(daemons.b)).status, 202);
  await fleet.converged(nodes, 'two');
  await agreed(daemons.a, 3);
  const { code, stdout } = await cli(nodes[2], 'status', '--fleet');
  t.is(code, 0);
  t.regex(stdout, new RegExp(`^salt/base( +${commit.slice(0, 7)}){4}$`, 'm'));
  t.regex(stdout, /All 3 nodes agree/);
  t.is(await nats.bucket('pins', async (kv) => (await kv.status()).replicas), 3);
});

test.serial('sync --server finds a daemon by SRV, and waits for the whole fleet and its rolling restart', async (t) => {
  fleet.commit('new', 'feature');
  const { code, stdout, stderr } = await cli(
    nodes[0],
    'sync',
    '--server',
    'http+srv://fleet.test',
    '--fleet',
    '--json',
  );
  t.is(code, 0, stderr);
  t.deepEqual(
    nodes.map((node) => node.has('feature')),
    ['new', 'new', 'new'],
  );
  t.deepEqual(JSON.parse(stdout).fleet, { ok: true, agreeing: names, lagging: [], silent: [] });
  assertRolled(t, names);
});

test.serial(
  'a daemon killed with the lease delays the others until it expires, and learns of a pin on return',
  async (t) => {
    const victim = await beginRollingRestart('first');
    const [dead, others] = [nodes.find(({ name }) => name === victim), nodes.filter(({ name }) => name !== victim)];
    const check = await fleet.hanging(victim);
    await fleetOf(victim); // A daemon that answers is past starting the check, and takes it along when it dies.
    await daemons[victim].stop('SIGKILL');
    await until(() => !existsSync(`/proc/${check}/cwd`), 'its health check to end');
    fleet.set('hang', names, false);

    // Waiting for the lease holds up no deployment.
    fleet.commit('bad', 'stable');
    await webhook(daemons[others[0].name], 'stable');
    await fleet.converged(others, 'bad', 'stable');
    const claimants = (await nats.claims()).map(({ node }) => node);
    t.deepEqual(claimants, [victim]);
    t.deepEqual(fleet.restarts(), [`down ${victim}`]);
    // Its master comes back by itself.
    fleet.note(`up ${victim}`);

    await until(async () => (await fleetOf(others[0].name)).silent.includes(victim));
    await agreed(daemons[others[0].name], 2);
    const rollback = await cli(others[0], 'rollback', 'stable');
    t.is(rollback.code, 0, rollback.stderr);
    await fleet.converged(others, 'good', 'stable');
    const { status, body } = await daemons[others[1].name].post('/sync?wait=true&fleet=true');
    t.is(status, 200);
    t.deepEqual(body.fleet.silent, [victim]);

    fleet.commit('three');
    await start(dead);
    await webhook(daemons[victim]);
    await fleet.converged(nodes, 'three');
    await agreed(daemons.a, 3);
    t.deepEqual(
      nodes.map((node) => node.has('stable')),
      ['good', 'good', 'good'],
    );
    const history = await cli(dead, 'history', 'stable');
    t.is(history.code, 0);
    t.false(history.stdout.includes(fleet.remote.tip('stable').slice(0, 7)), 'the bad commit was never live there');
    assertRolled(t, names);
  },
);

test.serial(
  'killing the NATS server that leads the lease, in the middle of a restart, lets no other begin',
  async (t) => {
    const holder = await beginRollingRestart('second');
    const leaderOfLeases = () => nats.bucket('leases', async (kv) => (await kv.status()).streamInfo.cluster.leader);
    const leader = await leaderOfLeases();
    await nats.servers.find(({ name }) => name === leader).stop();
    await until(async () => ![undefined, '', leader].includes(await leaderOfLeases()), 'a new leader');
    await sleep(2000); // Time for the others to ask the new leader.
    t.deepEqual(fleet.restarts(), [`down ${holder}`]);
    fleet.set('hang', names, false);

    fleet.commit('four');
    await webhook(daemons.c);
    await fleet.converged(nodes, 'four');
    await agreed(daemons.a, 3);
    t.deepEqual(
      nodes.map((node) => node.has('stable')),
      ['good', 'good', 'good'],
    );
    assertRolled(t, names);
  },
);

test.serial(
  'with NATS stopped each node goes on alone and keeps its pins; afterwards the fleet converges',
  async (t) => {
    await nats.stop();
    for (const name of names) await until(async () => /No NATS server/.test((await fleetOf(name)).message));
    t.regex((await daemons.a.get('/metrics')).text, /^gitroots_fleet_alone 1$/m);

    fleet.commit('alone', 'third');
    const { status, body } = await daemons.a.post('/sync?wait=true&fleet=true');
    t.is(status, 500);
    t.like(body, { restarted: ['salt'], fleet: { ok: false, code: 'fleet_alone' } });
    t.deepEqual(
      nodes.map((node) => node.has('third')),
      ['alone', undefined, undefined],
    );
    t.is(nodes[0].has('stable'), 'good');
    const rollback = await cli(nodes[1], 'rollback', 'base');
    t.is(rollback.code, 0, rollback.stderr);
    t.regex(rollback.stderr, /alone/);

    await nats.start();
    await fleet.converged(nodes, 'alone', 'third');
    await fleet.converged(nodes, 'three');
    await agreed(daemons.c, 3);
    const pinned = await until(async () => {
      const cells = (await fleetOf('c')).nodes.flatMap(({ environments }) => environments.filter((one) => one.pinned));
      return cells.length >= 6 && cells.map(({ name }) => name);
    });
    t.deepEqual(
      pinned,
      names.flatMap(() => ['base', 'stable']),
    );
    t.deepEqual(
      nodes.map((node) => node.has('stable')),
      ['good', 'good', 'good'],
    );
    assertRolled(t, names);
  },
);
