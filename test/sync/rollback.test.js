import { readFileSync, readlinkSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { readStatus } from '../../dist/engine/status.js';
import { actions, makeSite } from '../support/site.js';

const cli = { trigger: 'cli' };

/** `dev` has been live at versions 1, 2 and 3. */
async function withHistory(t, target) {
  const site = makeSite(t, { type: 'plain', target });
  site.remote.commit('main', { v: '0' });
  const commits = [];
  for (const v of ['1', '2', '3']) {
    commits.push(site.remote.commit('dev', { v }, { message: `Version ${v}` }));
    await (v === '1' ? site.sync() : site.push('dev'));
  }
  return { site, commits, engine: await site.engine() };
}

test('history lists what was live, newest first, with its trigger', async (t) => {
  const { engine, commits } = await withHistory(t);
  t.like(engine.history('dev'), [
    { commit: commits[2], action: 'updated', trigger: 'webhook', subject: 'Version 3' },
    { commit: commits[1] },
    { commit: commits[0], action: 'created', trigger: 'cli' },
  ]);
  t.throws(() => engine.history('../../x'), { code: 'unknown_environment' });
});

test('each rollback goes one step back, to a fresh path, with the remote down', async (t) => {
  const { site, engine } = await withHistory(t);
  renameSync(site.remote.path, site.path('away'));
  const earlier = engine.history('dev').map(({ generation }) => generation);
  for (const version of ['2', '1']) {
    t.like(await engine.rollback('dev', cli), { ok: true, environments: [{ name: 'dev', action: 'updated' }] });
    t.is(site.read('dev/v'), version);
    t.false(earlier.some((id) => readlinkSync(join(site.dir, 'dev')).endsWith(id)));
  }
  await t.throwsAsync(engine.rollback('dev', cli), { code: 'no_previous' });
  t.is(engine.history('dev')[0].trigger, 'rollback');
});

test('status names the commit that waits behind a pin, from the rollback until the unpin', async (t) => {
  const { site, engine, commits } = await withHistory(t);
  const dev = () => readStatus(engine.config).environments.find(({ name }) => name === 'dev');
  await engine.rollback('dev', cli);
  t.like(dev(), { state: 'pinned', not_live: [{ commit: commits[2], subject: 'Version 3' }] });
  const commit = site.remote.commit('dev', { v: '4' });
  await site.push('dev');
  t.like(dev(), { state: 'pinned', not_live: [{ commit }] });
  await engine.unpin('dev', cli);
  t.deepEqual([dev().state, dev().not_live], ['live', []]);
});

test('a kept generation needs no mirror, and one that is gone comes from the mirror', async (t) => {
  const kept = await withHistory(t);
  renameSync(kept.site.remote.path, kept.site.path('away'));
  rmSync(kept.site.path('state'), { recursive: true });
  t.like(actions(await kept.engine.rollback('dev', cli)), { dev: 'updated' });

  const gone = await withHistory(t, { keep: 0, grace: 0 });
  await gone.engine.tidy();
  renameSync(gone.site.remote.path, gone.site.path('away'));
  t.true((await gone.engine.rollback('dev', cli)).ok);
  t.deepEqual([kept.site.read('dev/v'), gone.site.read('dev/v')], ['2', '2']);
});

test('a pin outlasts pushes, the loss of either copy and the deletion of the branch, until unpin', async (t) => {
  const { site, engine } = await withHistory(t);
  await engine.rollback('dev', cli);
  site.remote.commit('dev', { v: '4' });
  t.deepEqual(actions(await site.push('dev')), { dev: 'held:pinned' });
  for (const lost of [site.path('state'), join(site.dir, '.gitroots'), site.path('state')]) {
    rmSync(lost, { recursive: true });
    t.true((await site.sync()).ok);
    t.is(site.read('dev/v'), '2');
  }
  t.deepEqual(actions(await engine.unpin('dev', cli)), { dev: 'updated' });
  t.is(site.read('dev/v'), '4');

  await engine.rollback('dev', cli);
  site.remote.remove('dev');
  t.like(actions(await site.sync({ forcePrune: true })), { dev: 'held:pinned' });
  t.deepEqual(actions(await engine.unpin('dev', cli)), { dev: 'removed' });
});

test('--to takes a generation or any commit, and a wrong one pins nothing', async (t) => {
  const { site, engine, commits } = await withHistory(t, { validate: [['sh', '-c', '! grep bad v']] });
  await t.throwsAsync(engine.rollback('dev', { ...cli, to: 'abcdef123' }), { code: 'unknown_commit' });
  const bad = site.remote.commit('other', { v: 'bad' });
  t.like(actions(await engine.rollback('dev', { ...cli, to: bad })), { dev: 'failed:validation_failed' });
  t.like(actions(await site.push('dev')), { dev: 'unchanged' });

  const never = site.remote.commit('other', { v: 'never live' });
  const { generation } = engine.history('dev')[1];
  for (const [to, version] of [
    [commits[0].slice(0, 7), '1'],
    [generation, '2'],
    [never, 'never live'],
  ]) {
    t.true((await engine.rollback('dev', { ...cli, to })).ok);
    t.is(site.read('dev/v'), version);
  }
});

test('a removed environment can be rolled back into being', async (t) => {
  const { site, engine } = await withHistory(t);
  site.remote.remove('dev');
  await site.sync();
  t.deepEqual(actions(await engine.rollback('dev', cli)), { dev: 'created' });
  t.is(site.read('dev/v'), '3');
});

test('a pin follows its target to a new dir, and one that cannot be traced gives a warning', async (t) => {
  const { site, engine, commits } = await withHistory(t);
  const liveIn = (dir) => readFileSync(site.path(dir, 'dev/v'), 'utf8');
  await engine.rollback('dev', cli);
  site.configure({ dir: site.path('second') });
  t.like(await site.sync({ dryRun: true }), { warnings: [{ code: 'pin_carried' }] });
  t.like(await site.sync(), { ok: true, warnings: [{ code: 'pin_carried', environment: 'dev' }] });
  t.deepEqual([liveIn('second'), actions(await site.sync()).dev], ['2', 'held:pinned']);

  const renamed = readFileSync(site.file, 'utf8').replace('  plain:', '  renamed:');
  writeFileSync(site.file, renamed.replace(site.path('second'), site.path('third')));
  const { warnings } = await site.sync();
  t.deepEqual([liveIn('third'), warnings.map(({ code }) => code)], ['3', ['pin_left_behind']]);
  t.true(warnings[0].message.endsWith(`"gitroots rollback dev --to ${commits[1].slice(0, 12)}".`));
  t.deepEqual((await site.sync()).warnings, []);
});
