import { rmSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { parseUntil } from '../../dist/engine/freezes/until.js';
import { readStatus } from '../../dist/engine/status.js';
import { commandGate } from '../support/gates.js';
import { until } from '../support/scratch.js';
import { actions, makeSite } from '../support/site.js';

const ana = { trigger: 'cli', by: { name: 'ana' } };

/** A plain target whose `main` has had "one" and then "two", and whose `dev` has "two". */
async function twoBranches(t, target) {
  const site = makeSite(t, { type: 'plain', target });
  const commit = (branch, text) => site.remote.commit(branch, { file: text });
  commit('main', 'one');
  await site.sync();
  commit('main', 'two');
  site.remote.branch('dev');
  await site.sync();
  const engine = await site.engine();
  const freeze = (options) => engine.freeze({ ...ana, reason: 'audit', ...options });
  return { site, commit, engine, freeze, thaw: (...environments) => engine.thaw({ ...ana, environments }) };
}

test('a freeze of all holds pushes and new and deleted branches, and a thaw deploys them', async (t) => {
  const { site, commit, engine, freeze, thaw } = await twoBranches(t);
  await freeze();
  const waiting = commit('main', 'three');
  site.remote.branch('new');
  site.remote.branch('hotfix');
  site.remote.remove('dev');
  const run = await site.sync({ forcePrune: true });
  t.true(run.ok);
  t.deepEqual(actions(run), { dev: 'held:frozen', hotfix: 'held:frozen', main: 'held:frozen', new: 'held:frozen' });
  t.deepEqual([site.environments(), site.read('main/file')], [['dev', 'main'], 'two']);
  t.like(readStatus(engine.config), {
    ok: true,
    freezes: [{ target: 'plain', environment: null, owner: 'ana', reason: 'audit', until: null }],
    environments: [{ name: 'dev' }, { name: 'hotfix' }, { name: 'main', state: 'held', code: 'frozen', waiting }],
  });

  t.like(actions(await thaw('hotfix')), { hotfix: 'created', main: 'held:frozen' });
  await freeze({ environments: ['hotfix'] });
  t.deepEqual(actions(await thaw()), { dev: 'removed', hotfix: 'unchanged', main: 'updated', new: 'created' });
  const { freezes, environments } = readStatus(engine.config);
  t.deepEqual([freezes, environments.map(({ state }) => state)], [[], ['live', 'live', 'live']]);
  t.like(engine.history('main'), [{ commit: waiting, actor: 'ana' }]);
});

test('a frozen environment can be repaired and rolled back, and the others follow git', async (t) => {
  const { site, commit, engine, freeze } = await twoBranches(t);
  await t.throwsAsync(freeze({ environments: ['main', 'mian'] }), { code: 'unknown_environment' });
  t.deepEqual(readStatus(engine.config).freezes, []);
  await freeze({ environments: ['main'] });
  commit('main', 'three');
  commit('dev', 'three');
  rmSync(join(site.dir, 'main'));
  t.deepEqual(actions(await site.sync()), { dev: 'updated', main: 'held:frozen' });
  t.is(site.read('main/file'), 'two');

  const run = await engine.rollback('main', { ...ana, by: { name: 'bo' } });
  t.like(run.environments, [{ action: 'updated', rolled_back: true }]);
  t.like(readStatus(engine.config).environments[1], { state: 'pinned', pinned_by: 'bo', frozen: true });
  t.like(engine.history('main'), [{ trigger: 'rollback', actor: 'bo' }]);
  t.deepEqual(actions(await engine.unpin('main', ana)), { main: 'held:frozen' });

  // The freeze outlives either of its copies, and a move of the target.
  rmSync(site.path('state'), { recursive: true });
  t.like(actions(await site.sync()), { main: 'held:frozen' });
  t.is(site.read('main/file'), 'one');
  site.configure({ dir: site.path('moved') });
  t.deepEqual(actions(await site.sync()), { dev: 'created', main: 'held:frozen' });
});

test('a freeze that begins while a commit is being checked stops its switch', async (t) => {
  let gate;
  const { site, commit, freeze } = await twoBranches(t, ({ path }) => {
    gate = commandGate(t, path('gate'));
    return { validate: [gate.command()] };
  });
  gate.shut();
  commit('main', 'three');
  const running = site.push('main');
  await gate.reached();
  await freeze({ environments: ['main'] });
  gate.open();
  t.deepEqual([actions(await running), site.read('main/file')], [{ main: 'held:frozen' }, 'two']);
});

test('what has waited goes live by itself when the freeze ends', async (t) => {
  const { site, commit, freeze } = await twoBranches(t);
  const [{ until: end }] = await freeze({ until: '1h' });
  commit('main', 'three');
  site.remote.remove('dev');
  t.like((await site.push('main')).environments, [{ action: 'held', retry_at: end }]);
  await freeze({ until: '300ms' });
  await until(() => site.environments().length === 1);
  t.is(site.read('main/file'), 'three');

  // This one has ended by the time that it is saved.
  await freeze();
  commit('main', 'four');
  await site.push('main');
  await freeze({ until: '1ms' });
  await until(() => site.read('main/file') === 'four');
});

test('the end of a freeze is a duration, a time, a date, or both', (t) => {
  const now = new Date(2030, 0, 6, 12);
  for (const [typed, end] of Object.entries({
    '1d2h': new Date(2030, 0, 7, 14),
    '17:30': new Date(2030, 0, 6, 17, 30),
    '9:00': new Date(2030, 0, 7, 9),
    '2030-02-01': new Date(2030, 1, 1),
    ' 2030-02-01  09:15 ': new Date(2030, 1, 1, 9, 15),
    '2030-02-01T09:15+02:00': new Date('2030-02-01T07:15Z'),
    '2030-02-01T09:15:30.5Z': new Date('2030-02-01T09:15:30.500Z'),
  }))
    t.is(parseUntil(typed, now), end.toISOString(), typed);
  for (const typed of ['', '17', 'monday', '25:00', '2030-02-30', '1/2/2031', '2030-01-06', '0s', '9999999d'])
    t.throws(() => parseUntil(typed, now), { code: 'bad_until' }, typed);
});
