import { existsSync, readdirSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { mock } from 'node:test';
import test from 'ava';
import { Alarm } from '../../dist/engine/alarm.js';
import { Retries } from '../../dist/engine/retries.js';
import { onSchedule } from '../../dist/triggers/cron.js';
import { readTree, until } from '../support/scratch.js';
import { makeSite } from '../support/site.js';

// The clock belongs to the whole file, so these tests are serial.

const [minute, hour, day] = [60_000, 3_600_000, 86_400_000];
const realNow = Date.now;
const setClock = (offset) => void (Date.now = () => realNow() + offset);
test.afterEach.always(() => {
  Date.now = realNow;
  mock.reset();
});

/** The local times at which a schedule fires. A step is so many minutes that pass, or `{ jump }`. */
function firings(expression, start, steps) {
  mock.timers.enable({ apis: ['setTimeout'] });
  let now = Date.parse(`${start}Z`);
  const fired = [];
  const stop = onSchedule(
    expression,
    () => fired.push(new Date(now).toISOString().slice(11, 16)),
    () => now,
  );
  for (const step of steps) {
    now += step.jump ?? 0;
    for (let left = step.jump ? 0 : step; left > 0; left--) {
      now += minute;
      mock.timers.tick(minute);
    }
  }
  stop();
  mock.timers.reset();
  return fired.join(' ');
}

test.serial('the schedule goes on when the clock is set back, and makes up once for a jump forward', (t) => {
  t.is(firings('*/5 * * * *', '2026-10-25T02:50', [9, { jump: -hour }, 6]), '02:55 02:00 02:05');
  t.is(firings('*/5 * * * *', '2026-10-25T02:50', [1, { jump: 3650 * day }, 4]), '02:52 02:55');
  t.is(firings('30 2 * * *', '2026-03-29T01:58', [1, { jump: hour }, 90]), '03:00');
  t.is(firings('30 9 * * *', '2026-03-29T01:58', [1, { jump: hour }, 90]), '');
});

test.serial('a schedule with a day of the month and a weekday needs both', (t) => {
  const on = (date) => firings('0 12 13 * fri', `${date}T11:59`, [2]);
  t.deepEqual(['2026-11-13', '2026-11-20', '2026-12-13'].map(on), ['12:00', '', '']);
});

test.serial('an alarm is not held up by one that was set before the clock jumped', async (t) => {
  let hasRung = false;
  const alarm = new Alarm(() => (hasRung = true));
  alarm.set(Date.now() + hour);
  setClock(day);
  alarm.set(Date.now());
  t.true(await until(() => hasRung));
});

test.serial('neither further pushes nor an outage of the remote put off the next look at a hold', (t) => {
  mock.timers.enable({ apis: ['setTimeout', 'Date'], now: 0 });
  t.teardown(() => mock.timers.reset());
  const hints = [];
  const retries = new Retries((hint) => hints.push(hint));
  const follow = (result, errors = []) =>
    retries.follow({ environments: [{ name: 'base', branch: 'main', ...result }], errors });
  for (const at of [5000, 9000]) follow({ action: 'held', retry_at: new Date(at).toISOString() });
  mock.timers.tick(6000);
  t.deepEqual(hints, [{ trigger: 'retry', branch: 'main' }]);
  follow({ action: 'unchanged' }, [{ remote: 'git@example.com:ops/salt.git' }]);
  mock.timers.tick(61_000);
  t.is(hints.length, 2);
  follow({ action: 'unchanged' });
  mock.timers.tick(3_600_000);
  t.is(hints.length, 2);
});

test.serial('the generations that are kept are the latest, whatever the time in their names', async (t) => {
  const site = makeSite(t, { type: 'puppet', target: { keep: 1, grace: 0 } });
  const { restart } = site.config.targets.puppet;
  // The command line has the true time, and this process is a day ahead.
  setClock(day);
  site.remote.commit('production', { v: '1' });
  await site.sync();
  // While the restart fails, replaced generations pile up.
  site.configure({ restart: ['false'] });
  site.remote.commit('production', { v: '2' });
  await site.cli('sync');
  site.configure({ restart });
  site.remote.commit('production', { v: '3' });
  await site.sync();
  const folder = join(site.dir, '.gitroots/generations');
  const trees = readdirSync(folder).filter((name) => !name.endsWith('.json'));
  t.deepEqual(trees.map((name) => readTree(join(folder, name)).v).sort(), ['2', '3']);
});

test.serial('a jump forward ends no grace, and a clock that is set back holds up no restart', async (t) => {
  const site = makeSite(t, { target: { keep: 0, grace: '1h', restart_interval: '1h' } });
  site.remote.commit('main', { 'states/v': '1' });
  await site.sync();
  const old = realpathSync(join(site.dir, 'base'));
  site.remote.commit('main', { 'states/v': '2' });
  await site.sync();
  setClock(day);
  await site.sync();
  t.true(existsSync(old));

  setClock(0);
  site.remote.branch('dev');
  t.deepEqual((await site.push('dev')).restarted, []);
  setClock(-day);
  t.deepEqual((await site.sync({ trigger: 'schedule' })).restarted, ['salt']);
});
