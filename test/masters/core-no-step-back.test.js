import { cpSync, renameSync, rmSync } from 'node:fs';
import test from 'ava';
import { startDaemon } from '../support/daemon.js';
import { finishes, holdLock } from '../support/gates.js';
import { until } from '../support/scratch.js';
import { actions, makeSite } from '../support/site.js';

const resync = async (daemon) => (await daemon.post('/sync?wait=true')).body;

/** A stopped process leaves the queue for a lock, and joins it again when it is continued. */
function suspend(t, pids) {
  let stopped = pids;
  const resume = () => {
    for (const pid of stopped) process.kill(pid, 'SIGCONT');
    stopped = [];
  };
  for (const pid of pids) process.kill(pid, 'SIGSTOP');
  t.teardown(resume);
  return resume;
}

for (const [way, prepare] of [
  ['the command line', (t, site) => async () => (await site.cli('rollback', 'main')).code === 0],
  [
    'the API',
    async (t, site) => {
      const daemon = await startDaemon(t, site);
      return async () => (await daemon.post('/rollback?environment=main')).status === 200;
    },
  ],
]) {
  test(`a rollback by ${way} that a push overtakes goes back from what was live when it was asked for`, async (t) => {
    const site = makeSite(t, { type: 'plain' });
    for (const v of ['good', 'bad']) {
      site.remote.commit('main', { v });
      await site.cli('sync');
    }
    const rollBack = await prepare(t, site);
    const lock = await holdLock(t, site);
    const rollback = rollBack();
    const resume = suspend(t, await lock.reached());
    lock.open();
    site.remote.commit('main', { v: 'still bad' });
    const push = site.cli('sync', '--branch', 'main');
    await until(() => site.read('main/v') === 'still bad', 'the push to overtake');
    resume();
    t.true(await finishes('the rollback', rollback));
    await push;
    t.is(site.read('main/v'), 'good');
  });
}

test('a resync deploys a new branch of a source that changed nothing when it was added', async (t) => {
  const site = makeSite(t, { type: 'plain' });
  const added = site.addRemote('added');
  site.remote.commit('main', { v: '1' });
  added.commit('main', { v: 'not deployed' });
  const daemon = await startDaemon(t, site);
  const idle = async () => {
    for (let n = 0; n < 4; n++) t.deepEqual(actions(await resync(daemon)), { main: 'unchanged' });
  };
  await idle();
  const source = { remote: added.path, branches: { include: 'team_*' }, applies_to: { include: 'team_*' } };
  site.configure({ sources: [{ remote: site.remote.path }, source] });
  await daemon.logged(/^config reloaded/);
  await idle();
  added.commit('team_a', { v: 'new' });
  t.true((await resync(daemon)).ok);
  t.deepEqual(site.environments(), ['main', 'team_a']);
});

/** Copies `state_dir`, and gives the function that puts the copy back. */
function backUpState(site) {
  cpSync(site.path('state'), site.path('backup'), { recursive: true });
  return () => {
    renameSync(site.path('state'), site.path('replaced'));
    renameSync(site.path('backup'), site.path('state'));
    rmSync(site.path('replaced'), { recursive: true, maxRetries: 3 });
  };
}

test("after an older state_dir is restored, a push to one source does not take another source's layer back", async (t) => {
  const site = makeSite(t);
  const pillar = site.addRemote('pillar');
  site.configure({ sources: [{ remote: site.remote.path }, { remote: pillar.path }] });
  site.remote.commit('main', { 'states/v': '1' });
  pillar.commit('main', { 'pillar/v': '1' });
  await site.cli('sync');
  const restore = backUpState(site);
  pillar.commit('main', { 'pillar/v': '2' });
  const daemon = await startDaemon(t, site);
  t.is(site.read('base/pillar/v'), '2');

  restore();
  site.remote.commit('main', { 'states/v': '2' });
  t.like(await daemon.run(await daemon.webhook('main')), { errors: [] });
  t.deepEqual(site.tree('base'), { 'states/v': '2', 'pillar/v': '2' });
});

test('with the remote down, remembered refs bring back neither a deleted branch nor an older commit', async (t) => {
  const site = makeSite(t, { type: 'plain' });
  const live = () => Object.fromEntries(site.environments().map((name) => [name, site.read(`${name}/v`)]));
  site.remote.commit('main', { v: '1' });
  site.remote.branch('dev');
  await site.cli('sync');
  const restore = backUpState(site);
  site.remote.remove('dev');
  site.remote.commit('main', { v: '2' });
  const daemon = await startDaemon(t, site);
  t.deepEqual(live(), { main: '2' });

  restore();
  renameSync(site.remote.path, site.path('away'));
  t.deepEqual([(await resync(daemon)).ok, live()], [false, { main: '2' }]);
  t.deepEqual([(await site.cli('sync')).code, live()], [1, { main: '2' }]);
});
