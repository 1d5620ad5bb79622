import test from 'ava';
import { startDaemon } from '../support/daemon.js';
import { until } from '../support/scratch.js';
import { oneAtATime } from './support/fleet.js';
import { join, smallFleet } from './support/member.js';

const hintCount = (nats) => nats.bucket('hints', async (kv) => (await kv.status()).streamInfo.state.last_seq);

test('only plain hints from outside are forwarded, and none goes round again', async (t) => {
  const { nats, fleet, node } = await smallFleet(t);
  const [a, b] = [await join(t, node('a')), await join(t, node('b'))];
  for (const hint of [{ trigger: 'schedule' }, { dryRun: true }, { adopt: true }, { forcePrune: true }])
    await a.sync(hint);
  fleet.commit('two');
  t.like(await a.syncFleet(), { ok: true, agreeing: ['a', 'b'] });
  t.is(b.has(), 'two');
  t.is(await hintCount(nats), 1);
});

test('a sync from a shell reaches the fleet, and keeps to its branch there', async (t) => {
  const { fleet, node } = await smallFleet(t);
  const b = await join(t, node('b'));
  fleet.commit('two');
  fleet.commit('dev', 'dev');
  const { code, stderr } = await node('shell').cli('sync', '--branch', 'dev');
  t.is(code, 0, stderr);
  await fleet.converged([b], 'dev', 'dev');
  t.is(b.has(), 'one');
});

test('waiting for the fleet names the node that cannot deploy, and why', async (t) => {
  const { fleet, node } = await smallFleet(t);
  const picky = node('picky', { target: { validate: [['grep', '-q', 'one', 'states/top.sls']] } });
  const [a, gone] = [await join(t, node('a')), await join(t, node('gone'))];
  await join(t, node('b'));
  await join(t, picky);
  await gone.leave();
  const commit = fleet.commit('two');
  const outcome = await a.syncFleet();
  t.like(outcome, { ok: false, code: 'fleet_lagging', agreeing: ['a', 'b'], lagging: ['picky'], silent: ['gone'] });
  t.regex(outcome.message, /^picky lags in salt\/base\. .*grep/s);

  const { code, stdout } = await a.cli('status', '--fleet', '--json');
  t.is(code, 1);
  t.like(JSON.parse(stdout), { lagging: ['picky'], silent: ['gone'], environments: [{ commit, lagging: ['picky'] }] });
});

test('a node that has a later push already does not count as lagging', async (t) => {
  const { fleet, node } = await smallFleet(t);
  const [a, b] = [await join(t, node('a')), await join(t, node('b'))];
  fleet.commit('two');
  const run = await a.sync();
  fleet.commit('three');
  await b.sync({ trigger: 'schedule' });
  t.like(await a.part.awaitFleet(run, new AbortController().signal), { ok: true, agreeing: ['a', 'b'] });
});

test('a master that does not come back stops the rolling restart until it is repaired', async (t) => {
  const { fleet } = await smallFleet(t);
  const [a, b] = [await join(t, fleet.node('a', { target: { health_timeout: 1 } })), await join(t, fleet.node('b'))];
  await until(async () => (await a.sync({ trigger: 'schedule' })).ok);
  fleet.set('fail', ['a']);
  fleet.commit('dev', 'dev');
  t.false((await a.sync({ trigger: 'schedule' })).ok);
  fleet.forgetRestarts();
  const run = await b.sync();
  t.is(b.has('dev'), 'dev');
  t.like(run.errors, [{ code: 'restart_blocked' }]);
  t.regex(run.errors[0].message, /on a failed/);
  t.false(fleet.restarts().includes('down b'));

  a.configure({ health_timeout: 60 });
  fleet.set('fail', ['a'], false);
  await until(async () => (await a.sync()).ok && (await b.sync()).ok);
  // By its own retry, a may have come back with its previous config, and then restarts once more.
  const at = fleet.restarts().indexOf('down b');
  t.deepEqual(fleet.restarts().slice(at - 1, at + 2), ['up a', 'down b', 'up b']);
});

test('a restart that outlasts the lease keeps it, and a sync from a shell waits its turn', async (t) => {
  const { nats, fleet } = await smallFleet(t, { node_timeout: 6 });
  const a = await join(t, fleet.node('a'));
  fleet.forgetRestarts();
  fleet.set('hang', ['a']);
  fleet.commit('dev', 'dev');
  const run = a.sync();
  await until(() => fleet.restarts().length > 0);
  const lease = async () => (await nats.claims()).find(({ node }) => node === 'a');
  const taken = (await until(lease)).renewed;
  const shell = fleet.node('shell');
  const command = shell.cli('sync');
  await until(async () => shell.has('dev') && (await lease()).renewed - taken > 7000, 'the lease to be renewed');
  t.deepEqual(fleet.restarts(), ['down a']);
  fleet.set('hang', ['a'], false);
  t.is((await command).code, 0);
  t.true((await run).ok);
  t.deepEqual(fleet.restarts(), oneAtATime(['down a', 'down shell']));
});

test('a frozen NATS server holds up neither a command nor a daemon, which catches up afterwards', async (t) => {
  const { nats, fleet, node } = await smallFleet(t);
  const [a, b] = [await join(t, node('a')), await join(t, node('b'))];
  nats.servers[0].signal('SIGSTOP');
  fleet.commit('two');
  t.true((await a.push('main')).ok);
  const shell = fleet.node('shell');
  const { code, stderr } = await shell.cli('sync');
  t.is(code, 0, stderr);
  t.deepEqual(fleet.restarts(), ['down shell', 'up shell']);
  await until(async () => !(await b.view()).connected);
  t.is(b.has(), 'one');
  nats.servers[0].signal('SIGCONT');
  await fleet.converged([a, b, shell], 'two');
});

test('a daemon stops although its NATS server is frozen', async (t) => {
  const { nats, node } = await smallFleet(t);
  const daemon = await startDaemon(t, node('a'));
  nats.servers[0].signal('SIGSTOP');
  await until(async () => /no answer/.test((await daemon.get('/status')).body.fleet.message));
  t.is(await daemon.stop(), 0);
});

test('a node that knows one server of a cluster moves to another when that one dies', async (t) => {
  const { nats, node } = await smallFleet(t, { count: 3 });
  await until(async () =>
    (await node('probe').cli('status', '--fleet', '--json')).stdout.includes('"connected": true'),
  );
  const a = await join(t, node('a', { fleet: { servers: nats.urls[0] } }));
  await until(async () => (await a.view()).connected);
  await nats.servers[0].stop();
  await until(async () => (await a.view()).connected);
  t.like(await a.syncFleet(), { ok: true });
});

test('two daemons with one name are told so', async (t) => {
  const { node } = await smallFleet(t);
  const twins = [await join(t, node('a')), await join(t, node('a'))];
  t.regex(await until(() => twins[0].logs.find((line) => line.startsWith('Another'))), /fleet\.node/);
});

test('a reload moves a node to another fleet, or out of any', async (t) => {
  const { node } = await smallFleet(t);
  const [a, b] = [await join(t, node('a')), await join(t, node('b.example.com'))];
  const reload = async (fleet) => {
    b.configure({}, { fleet });
    await b.engine();
    await b.part.reload();
  };
  await reload({ ...b.config.fleet, name: 'other', node_timeout: 20 });
  t.like(await b.view(), { name: 'other', nodes: [{ name: 'b.example.com' }] });
  t.deepEqual((await a.view()).silent, ['b.example.com']);
  await reload(undefined);
  t.is(await b.view(), undefined);
});
