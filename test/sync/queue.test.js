import { existsSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { takeLock } from '../../dist/system/lock.js';
import { until } from '../support/scratch.js';
import { actions, makeSite } from '../support/site.js';

/** A first sync that stays open, in the validation of `slow`, until `release` is called. */
async function heldOpen(t) {
  const script =
    'test ! -e bad || { touch "$0.refused"; exit 1; }; ' +
    'test ! -e slow || { touch "$0.in"; until test -e "$0"; do sleep 0.05; done; }';
  const site = makeSite(t, { type: 'plain', target: (s) => ({ validate: [['sh', '-c', script, s.path('gate')]] }) });
  site.remote.commit('main', { v: '1' });
  site.remote.commit('slow', { slow: '' });
  site.remote.branch('waiting');
  const engine = await site.engine();
  const first = engine.request({ trigger: 'startup' });
  await until(() => existsSync(site.path('gate.in')));
  return { site, engine, first, release: () => writeFileSync(site.path('gate'), '') };
}

test('hints that arrive during a run merge into one next run, but a dry run and --force-prune never do', async (t) => {
  const { engine, first, release } = await heldOpen(t);
  const hints = [{ refs: ['refs/heads/main'] }, { dryRun: true }, {}, { forcePrune: true }, { branch: 'main' }];
  const tickets = hints.map((hint) => engine.request({ trigger: 'api', ...hint }));
  const ids = [first, ...tickets].map(({ id }) => id);
  t.deepEqual(
    ids.map((id) => ids.indexOf(id)),
    [0, 1, 2, 1, 4, 1],
  );
  t.is(engine.findRun(ids[1]), 'pending');
  release();
  const run = await tickets[0].done;
  t.true(run.started_at >= (await first.done).finished_at);
  t.deepEqual([engine.findRun(run.id), engine.findRun('nonsense')], [run, undefined]);
});

test('a push goes live during a long sync, which does not undo it', async (t) => {
  const { site, engine, first, release } = await heldOpen(t);
  const commit = site.remote.commit('waiting', { v: '2' });
  const push = engine.request({ trigger: 'webhook', refs: ['refs/heads/waiting'] });
  await until(() => site.read('waiting/v') === '2');
  t.is(engine.findRun(first.id), 'pending');
  release();
  t.deepEqual(actions(await first.done), { main: 'created', slow: 'created', waiting: 'unchanged' });
  t.like(await push.done, { environments: [{ name: 'waiting', action: 'created', commit }] });
  t.is(site.read('waiting/v'), '2');
});

test('the command line switches nothing while another process holds the lock', async (t) => {
  const site = makeSite(t, { type: 'plain' });
  site.remote.commit('main', { v: '1' });
  await site.sync();
  const lock = join(site.dir, '.gitroots/lock');
  const unlock = await takeLock(lock);
  site.remote.commit('main', { v: '2' });
  const sync = site.cli('sync');
  const waiter = new RegExp(`-> FLOCK .*:${statSync(lock).ino} `);
  await until(() => waiter.test(readFileSync('/proc/locks', 'utf8')), 'the command to ask for the lock');
  t.is(site.read('main/v'), '1');
  unlock();
  t.deepEqual([(await sync).code, site.read('main/v')], [0, '2']);
});

test('closing ends a run at once, and leaves what was live whole', async (t) => {
  const { site, engine, first } = await heldOpen(t);
  const queued = engine.request({ trigger: 'api' });
  await engine.close();
  for (const { done } of [first, queued]) t.is((await done).errors[0].code, 'stopped');
  t.deepEqual([site.environments(), site.tree('main')], [['main'], { v: '1' }]);
});

test('a run covers each target that uses the pushed remote, and no other', async (t) => {
  const site = makeSite(t, { type: 'plain' });
  const other = site.addRemote('other');
  for (const remote of [site.remote, other]) remote.commit('main', { v: '1' });
  const target = (name, { path }) => ({ type: 'plain', dir: site.path(name), sources: [{ remote: path }] });
  site.configure(
    {},
    { targets: { ...site.config.targets, twin: target('twin', site.remote), other: target('other', other) } },
  );
  t.deepEqual((await site.sync()).targets, ['plain', 'twin', 'other']);
  site.remote.commit('main', { v: '2' });
  const run = await site.sync({ trigger: 'webhook', remotes: [site.remote.path], refs: ['refs/heads/main'] });
  t.deepEqual(
    run.environments.map((one) => `${one.target} ${one.action}`),
    ['plain updated', 'twin updated'],
  );
  const engine = await site.engine();
  t.throws(() => engine.history('main'), { code: 'ambiguous_environment' });
});

test('a second push that fails its checks does not hand the environment back to the long sync', async (t) => {
  const { site, engine, first, release } = await heldOpen(t);
  const push = (files) => {
    site.remote.commit('waiting', files);
    return engine.request({ trigger: 'webhook', refs: ['refs/heads/waiting'] });
  };
  push({ v: '2' });
  await until(() => site.read('waiting/v') === '2');
  const failing = push({ bad: '' });
  await until(() => existsSync(site.path('gate.refused')));
  release();
  await Promise.all([first.done, failing.done]);
  t.deepEqual(site.tree('waiting'), { v: '2' });
});
