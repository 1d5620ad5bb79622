import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { startDaemon } from '../support/daemon.js';
import { holdLock } from '../support/gates.js';
import { writeFiles } from '../support/scratch.js';
import { actions, makeSite } from '../support/site.js';

/** A daemon whose run for `main` waits for the lock, so that requests queue up. `good` and `broken` are not live yet. */
async function busyDaemon(t) {
  const site = makeSite(t, { type: 'plain', target: { validate: [['test', '!', '-e', 'broken']] } });
  site.remote.commit('main', { v: '1' });
  const daemon = await startDaemon(t, site);
  const lock = await holdLock(t, site);
  site.remote.commit('main', { v: '2' });
  await daemon.webhook('main');
  await lock.reached();
  site.remote.branch('good');
  site.remote.commit('broken', { broken: '' });
  const queue = async (branch) => (await daemon.post(`/sync?branch=${branch}`)).body.id;
  return { site, daemon, lock, queue };
}

test('requests for different branches that queue together get a run and a verdict each', async (t) => {
  const { site, daemon, lock, queue } = await busyDaemon(t);
  const answers = Promise.all(['good', 'typo'].map((branch) => daemon.post(`/sync?branch=${branch}&wait=true`)));
  const ids = [await queue('good'), await queue('typo')];
  lock.open();
  const [good, typo] = await answers;
  t.deepEqual([good.status, typo.status, site.read('good/v')], [200, 500, '2']);
  t.deepEqual([Object.keys(actions(good.body)), Object.keys(actions(typo.body))], [['good'], []]);
  t.regex(typo.body.errors[0].message, /typo/);
  t.not(ids[0], ids[1]);
  t.like(await Promise.all(ids.map(daemon.run)), [{ ok: true }, { ok: false }]);
});

test("a request for one branch does not fail for another branch's push that queues beside it", async (t) => {
  const { daemon, lock, queue } = await busyDaemon(t);
  const ids = [await daemon.webhook('broken'), await queue('good')];
  lock.open();
  const [broken, good] = await Promise.all(ids.map(daemon.run));
  t.like(actions(broken), { broken: 'failed:validation_failed' });
  t.deepEqual([good.ok, actions(good)], [true, { good: 'created' }]);
});

async function sync(site, ...flags) {
  const { code, stdout } = await site.cli('sync', '--json', ...flags);
  return { code, run: JSON.parse(stdout) };
}

test('a dry run refuses an unsigned commit where the real run does', async (t) => {
  const site = makeSite(t, { type: 'plain', target: (s) => ({ signed_by: { ssh: s.path('signers') } }) });
  writeFileSync(site.path('signers'), '');
  site.remote.commit('main', { v: '1' });
  site.remote.branch('dev');
  const verdict = ({ code, run }) => ({ code, actions: actions(run) });
  const dry = verdict(await sync(site, '--dry-run'));
  t.deepEqual(site.environments(), []);
  t.deepEqual(dry, { code: 1, actions: { main: 'failed:unsigned_commit', dev: 'created' } });
  t.deepEqual(verdict(await sync(site)), dry);
});

test('a dry run with --adopt names what it would move, and moves nothing', async (t) => {
  const site = makeSite(t, { type: 'plain' });
  site.remote.commit('main', { v: 'from git' });
  site.remote.branch('dev');
  writeFiles(site.dir, { 'main/v': 'by hand' });
  const { code, run } = await sync(site, '--dry-run', '--adopt');
  t.deepEqual([code, run.warnings.map((warning) => warning.code)], [0, ['adopted']]);
  t.true(run.warnings[0].message.includes(join(site.dir, 'main')), run.warnings[0].message);
  t.deepEqual([site.environments(), site.tree('main')], [['main'], { v: 'by hand' }]);
});
