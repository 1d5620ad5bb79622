import { readFileSync } from 'node:fs';
import test from 'ava';
import { readStatus } from '../../dist/engine/status.js';
import { actions, makeSite } from '../support/site.js';

function siteWith(t, script, keys) {
  const site = makeSite(t, {
    type: 'plain',
    target: (s) => ({ validate: [['sh', '-c', script, s.path('log')]], ...keys }),
  });
  site.remote.commit('main', { a: '1', b: '1' });
  return Object.assign(site, { log: () => readFileSync(site.path('log'), 'utf8') });
}

test('a failing commit never goes live; the schedule does not check it again, but a sync does', async (t) => {
  const site = siteWith(t, 'cat >> "$0"; if grep -q bad a; then echo "a is bad" >&2; exit 1; fi');
  await site.sync();
  const commit = site.remote.commit('main', { a: 'bad' });
  const run = await site.push('main');
  t.like(run, { ok: false, environments: [{ action: 'failed', code: 'validation_failed', commit }] });
  t.regex(run.errors[0].message, /a is bad/);
  t.deepEqual([site.read('main/a'), site.log()], ['1', 'a\nb\na\n']);

  t.regex((await site.sync({ trigger: 'schedule' })).errors[0].message, /a is bad/);
  t.is(site.log(), 'a\nb\na\n');
  await site.sync({ trigger: 'api' });
  t.is(site.log(), 'a\nb\na\na\n');
  const state = async () => readStatus((await site.engine()).config).environments[0].state;
  t.is(await state(), 'failed');

  site.remote.commit('main', { a: 'good' });
  t.deepEqual(actions(await site.push('main')), { main: 'updated' });
  t.is(await state(), 'live');
});

test('what a validator writes reaches neither the new generation, the store, nor another environment', async (t) => {
  const site = siteWith(t, 'echo spoiled >> a; chmod 0 b; touch litter');
  for (const name of ['one', 'two']) site.remote.branch(name);
  t.true((await site.sync()).ok);
  for (const name of ['main', 'one', 'two']) t.deepEqual(site.tree(name), { a: '1', b: '1' });
  t.like(await (await site.engine()).verify({ trigger: 'cli', depth: 'content', repair: false }).done, { ok: true });
});

test('a validator that hangs is killed at its time limit', async (t) => {
  const site = siteWith(t, 'sleep 600', { command_timeout: 0.2 });
  t.regex((await site.sync()).errors[0].message, /did not finish within 0.2 s/);
  t.deepEqual(site.environments(), []);
});
