import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import test from 'ava';
import { createBus, explain } from '../../dist/parts/fleet/bus.js';
import { claim, hold, release } from '../../dist/parts/fleet/lease.js';
import { isOldCluster } from '../../dist/parts/fleet/session.js';
import { until } from '../support/scratch.js';
import { startNats } from './support/nats.js';

// Claims race on a real cluster, through all of its servers. Each test has a target of its own.

process.setMaxListeners(0); // Each server has a listener that ends it with this process.

const log = { debug() {}, warn() {} };
let nats;

test.before(async () => void (nats = await startNats(undefined, { count: 3 })));
test.after.always(() => nats?.stop());

const processes = (t, ...names) => processesOn(nats, t, ...names);

/** One process on each of these nodes. */
async function processesOn({ urls, servers }, t, ...names) {
  const all = [];
  for (const [at, node] of names.entries()) {
    const fleet = { name: 'default', node, node_timeout: 120, servers: [urls[at % urls.length]] };
    const [self, bus] = [{ fleet, process: randomUUID() }, createBus(fleet, log)];
    t.teardown(() => bus.close());
    const session = await until(() => bus.use(async (opened) => opened)).catch(({ cause }) => {
      throw new Error([explain(cause), ...servers.map((server) => server.log())].join('\n'));
    });
    all.push({
      session,
      claim: (through = session) => claim(through, t.title, self, log),
      hold: (state) => hold(session, t.title, self, state),
      release: () => release(session, t.title, self),
    });
  }
  return all;
}

/** A session whose `under` is `read`, which gets the real one and the number of the call. */
function readingBy({ session }, read) {
  let calls = 0;
  return { leases: { ...session.leases, under: (key) => read(() => session.leases.under(key), ++calls) } };
}

test.serial('of those who ask at once exactly one gets the lease, also after it has been given back', async (t) => {
  const all = await processes(t, 'a', 'b', 'c', 'd');
  for (let round = 0; round < 100; round++) {
    const results = await Promise.all(all.map((one) => one.claim()));
    t.is(results.filter((result) => result === 'held').length, 1, `round ${round}`);
    await all[results.indexOf('held')].release();
  }
});

test.serial('a holder who renews while a slower node asks stays ahead of it', async (t) => {
  const [a, b] = await processes(t, 'a', 'b');
  const slow = readingBy(b, async (read, call) => {
    if (call === 2) await a.hold('restarting');
    const entries = await read();
    if (call === 1) t.is(await a.claim(), 'held');
    return entries;
  });
  t.like(await b.claim(slow), { node: 'a', state: 'restarting' });
  await a.release();
  t.is(await a.claim(), 'held', 'the slower node took its claim back');
});

test.serial('an answer that lacks our own claim grants nothing', async (t) => {
  const [a] = await processes(t, 'a');
  t.is(await a.claim(readingBy(a, async () => [])), 'lost');
  t.is(await a.claim(), 'held');
});

test.serial('claims that broken requests left behind do not block each other', async (t) => {
  const [a, b] = await processes(t, 'a', 'b');
  await a.hold('asking');
  await b.hold('asking');
  t.like(await a.claim(), { node: 'b' });
  t.is(await b.claim(), 'held');
});

test.serial('a failed restart blocks the other nodes until any process of its node has made it good', async (t) => {
  const [daemon, command, other] = await processes(t, 'a', 'a', 'b');
  await daemon.hold('failed');
  t.like(await other.claim(), { node: 'a', state: 'failed' });
  t.is(await command.claim(), 'held');
  t.like(await daemon.claim(), { node: 'a', state: 'asking' });
  await command.release();
  t.is(await other.claim(), 'held');
});

test.serial('two masters that failed while NATS was away may each be tried again, one at a time', async (t) => {
  const [a, b, c] = await processes(t, 'a', 'b', 'c');
  await a.hold('failed');
  await b.hold('failed');
  t.is(await a.claim(), 'held');
  t.like(await b.claim(), { node: 'a' });
  await b.hold('failed');
  await a.release();
  t.like(await c.claim(), { node: 'b', state: 'failed' });
  t.is(await b.claim(), 'held');
});

test.serial('only an old cluster is never made to refuse the first write of a key', async (t) => {
  const [{ session }] = await processes(t, 'a');
  const [, version] = /Version: +(\S+)/.exec(nats.servers[0].log());
  t.true(await session.pins.replace('key', {}, 0));
  t.is(await session.pins.replace('key', {}, 0), isOldCluster({ cluster: 'test', version }));
  t.deepEqual(
    ['2.9.3', '2.9.20', '2.9.21', '2.10.0'].map((release) => isOldCluster({ cluster: 'test', version: release })),
    [true, true, false, false],
  );
  t.false(isOldCluster({ version: '2.9.10' }));
});

test('a bucket that forbids deleting messages, as those of the nats command do, still frees the lease', async (t) => {
  const single = await startNats(t);
  await processesOn(single, t, 'first');
  await single.bucket('leases', (kv) => kv.jsm.streams.update(kv.stream, { deny_delete: true }));
  const [a, b] = await processesOn(single, t, 'a', 'b');
  t.is(await a.claim(), 'held');
  await a.release();
  t.is(await b.claim(), 'held');
});

test.serial('a lease outlives a crash of the whole cluster, though a later claim was taken back', async (t) => {
  const [a, b] = await processes(t, 'a', 'b');
  t.is(await a.claim(), 'held');
  await b.hold('asking');
  await b.release();
  await sleep(1000); // For the servers to write their files.
  await nats.stop();
  await nats.start();
  const [c] = await processes(t, 'c');
  t.like(await until(() => c.claim()), { node: 'a' });
});
