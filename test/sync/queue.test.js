import { existsSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { takeLock } from '../../dist/system/lock.js';
import { until } from '../support/scratch.js';
import { makeSite } from '../support/site.js';

/** A first sync that stays open, in the validation of `slow`, until `release` is called. */
async function heldOpen(t) {
  const script = 'test ! -e slow || { touch "$0.in"; until test -e "$0"; do sleep 0.05; done; }';
  const site = makeSite(t, { type: 'plain', target: (s) => ({ validate: [['sh', '-c', script, s.path('gate')]] }) });
  site.remote.commit('main', { v: '1' });
  site.remote.commit('slow', { slow: '' });
  site.remote.branch('waiting');
  const engine = await site.engine();
  const first = engine.request({ trigger: 'startup' });
  await until(() => existsSync(site.path('gate.in')) && site.environments().includes('main'));
  return { site, engine, first, release: () => writeFileSync(site.path('gate'), '') };
}

test('hints of one kind merge while they wait, and no others do', async (t) => {
  const site = makeSite(t, { type: 'plain' });
  site.remote.commit('main', { v: '1' });
  await site.sync();
  const engine = await site.engine();
  const kinds = {
    resync: [{}, {}, { trigger: 'schedule' }],
    pushes: ['a', 'b', 'c'].map((name) => ({ refs: [`refs/heads/${name}`] })),
    protectedPush: Array(3).fill({ refs: ['refs/heads/main'] }),
    branch: Array(3).fill({ branch: 'main' }),
    dryRun: Array(3).fill({ dryRun: true }),
    forcePrune: Array(3).fill({ forcePrune: true }),
  };
  const tickets = Object.values(kinds).map((hints) => hints.map((hint) => engine.request({ trigger: 'api', ...hint })));
  for (const [, second, third] of tickets) t.is(second.id, third.id);
  t.is(new Set(tickets.flat().map(({ id }) => id)).size, 2 * tickets.length);
  const [[, queued]] = tickets;
  t.is(engine.findRun(queued.id), 'pending');
  const run = await queued.done;
  t.deepEqual([engine.findRun(run.id), engine.findRun('nonsense')], [run, undefined]);
});

test('a long sync does not undo a push that came during it', async (t) => {
  const { site, engine, first, release } = await heldOpen(t);
  const commit = site.remote.commit('slow', { slow: null, v: '2' });
  const push = await engine.request({ trigger: 'webhook', refs: ['refs/heads/slow'] }).done;
  t.like(push, { ok: true, environments: [{ name: 'slow', commit }] });
  release();
  t.like(await first.done, { ok: true });
  t.deepEqual([site.environments(), site.read('slow/v')], [['main', 'slow', 'waiting'], '2']);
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
  t.deepEqual([site.environments().includes('slow'), site.tree('main')], [false, { v: '1' }]);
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

test('a check that pushes keep replacing gets to its end all the same, and the last push follows', async (t) => {
  const script = 'cat v >> "$0.seen"; until test -e "$0"; do sleep 0.05; done';
  const site = makeSite(t, { type: 'plain' });
  site.remote.commit('main', { v: '0' });
  await site.sync();
  site.configure({ validate: [['sh', '-c', script, site.path('gate')]] });
  const engine = await site.engine();
  const runs = [];
  const push = (v) => {
    site.remote.commit('main', { v });
    runs.push(engine.request({ trigger: 'webhook', refs: ['refs/heads/main'] }).done);
  };
  for (const v of '1234') {
    push(v);
    await until(() => readFileSync(site.path('gate.seen'), 'utf8').endsWith(v));
  }
  push('5');
  await until(() => engine.work().some(({ waiting_for }) => /earlier build/.test(waiting_for)));
  writeFileSync(site.path('gate'), '');
  await Promise.all(runs);
  const history = engine.history('main').map(({ commit }) => commit);
  t.deepEqual([site.read('main/v'), history.length], ['5', 3]);
});
