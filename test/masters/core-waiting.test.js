import test from 'ava';
import { startDaemon } from '../support/daemon.js';
import { commandGate, holdLock, remoteGate } from '../support/gates.js';
import { until } from '../support/scratch.js';
import { makeSite } from '../support/site.js';

/** Waits until a running command says what it waits for, in a line that matches `reason`. */
function saysItWaits(command, reason) {
  let stderr = '';
  command.child.stderr.on('data', (text) => (stderr += text));
  const line = () => stderr.split('\n').find((one) => one.startsWith('waiting: ') && reason.test(one));
  return until(line, `the command to say that it waits for ${reason}`);
}

const workOf = async (daemon) => (await daemon.get('/status')).body.work;
const listed = (daemon, run, step) =>
  until(
    async () => (await workOf(daemon))?.find((one) => one.run === run && one.step === step),
    `/status to list the step "${step}"`,
  );

test('a command that waits for the lock says so on stderr, and its JSON stays whole', async (t) => {
  const site = makeSite(t, { type: 'plain' });
  site.remote.commit('main', { v: '1' });
  await site.cli('sync');
  const lock = await holdLock(t, site);
  site.remote.commit('main', { v: '2' });
  const sync = site.cli('sync', '--json');
  await saysItWaits(sync, /lock/);
  lock.open();
  t.like(JSON.parse((await sync).stdout), { ok: true, environments: [{ action: 'updated' }] });
});

test('a command that waits for a remote names it', async (t) => {
  const site = makeSite(t, { type: 'plain' });
  const gate = await remoteGate(t, site.root);
  site.configure({ sources: [{ remote: `${gate.url}/remote.git` }] });
  site.remote.commit('main', { v: '1' });
  gate.shut();
  const sync = site.cli('sync');
  await saysItWaits(sync, /remote\.git/);
  gate.open();
  t.is((await sync).code, 0);
});

test('a rollback that only a restart can finish switches at once, and says that it waits', async (t) => {
  const site = makeSite(t, { type: 'puppet' });
  const gate = commandGate(t, site.path('gate'));
  site.configure({ restart: gate.command() });
  for (const v of ['1', '2']) {
    site.remote.commit('production', { v });
    await site.cli('sync');
  }
  gate.shut();
  const rollback = site.cli('rollback', 'production');
  await saysItWaits(rollback, /restart/);
  t.deepEqual([site.read('production/v'), rollback.child.exitCode], ['1', null]);
  gate.open();
  t.is((await rollback).code, 0);
});

/** The daemon's check of the branch `slow` is at the gate, where any other branch's would stop too. */
async function checking(t) {
  const site = makeSite(t, { type: 'plain' });
  const gate = commandGate(t, site.path('gate'));
  site.configure({ validate: [gate.command()] });
  site.remote.commit('main', { v: '1' });
  const daemon = await startDaemon(t, site);
  for (const branch of ['slow', 'next']) site.remote.branch(branch);
  gate.shut();
  const askedAt = Date.now();
  const slow = await daemon.webhook('slow');
  await gate.reached();
  return { site, daemon, gate, slow, askedAt };
}

test('/status lists what runs and what waits behind it, and the log tells of the wait', async (t) => {
  const { daemon, gate, slow, askedAt } = await checking(t);
  const running = await listed(daemon, slow, 'validate');
  t.like(running, { target: 'plain', environment: 'slow', state: 'running' });
  t.true(askedAt <= Date.parse(running.since) && Date.parse(running.since) <= Date.now(), running.since);

  const next = await daemon.webhook('next');
  const isQueued = ({ run, state }) => run === next && state === 'queued';
  const queued = await until(async () => (await workOf(daemon)).find(isQueued), 'the next push to queue');
  t.regex(queued.waiting_for, /\S/);
  await until(() => daemon.logs().some(({ code }) => code === 'waiting'), 'the log to tell of the wait');

  gate.open();
  t.like(await Promise.all([slow, next].map(daemon.run)), [{ ok: true }, { ok: true }]);
  await until(async () => (await workOf(daemon)).length === 0, '/status to list no work');
});

test("the command line's check of a branch waits its turn behind the daemon's, and says so", async (t) => {
  const { site, gate } = await checking(t);
  const sync = site.cli('sync', '--branch', 'next');
  await saysItWaits(sync, /\S/);
  t.is(gate.held().length, 1);
  gate.open();
  t.deepEqual([(await sync).code, site.read('next/v')], [0, '1']);
});

test('/status lists a run that waits for the lock', async (t) => {
  const site = makeSite(t, { type: 'plain' });
  site.remote.commit('main', { v: '1' });
  const daemon = await startDaemon(t, site);
  await holdLock(t, site);
  site.remote.commit('main', { v: '2' });
  t.like(await listed(daemon, await daemon.webhook('main'), 'lock'), { target: 'plain' });
});
