import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import test from 'ava';
import { readStatus } from '../../dist/engine/status.js';
import { until } from '../support/scratch.js';
import { actions, makeSite } from '../support/site.js';

const codes = (problems) => problems.map(({ code }) => code);

function saltSite(t, target) {
  const site = makeSite(t, { target });
  site.remote.commit('main', { 'states/top.sls': 'base: {}\n' });
  return site;
}

test('a restart that fails stays pending, and a removal waits for it', async (t) => {
  const site = saltSite(t, (s) => ({
    restart: ['sh', '-c', 'test ! -e "$0" || { echo no bus; exit 3; }', s.path('broken')],
  }));
  site.remote.branch('dev');
  await site.sync();
  writeFileSync(site.path('broken'), '');
  site.remote.remove('dev');
  const failed = await site.sync();
  t.like(failed, { ok: false, restarted: [], errors: [{ code: 'restart_failed' }] });
  t.regex(failed.errors[0].message, /exited with 3:\nno bus/);
  t.like(actions(failed), { dev: 'held:prune_waiting' });
  t.true(readStatus((await site.engine()).config).targets[0].restart_owed);

  rmSync(site.path('broken'));
  await until(() => site.environments().length === 1, 'the retry');
  t.deepEqual((await site.sync()).restarted, []);
});

test('a restart that is cut off stays pending', async (t) => {
  const site = saltSite(t, { restart: ['sh', '-c', 'kill -9 $PPID'] });
  t.is((await site.cli('sync')).code, 'SIGKILL');
  site.configure({ restart: ['true'] });
  t.deepEqual((await site.sync()).restarted, ['salt']);
});

test('restarts that nobody asked for keep their interval, and a sync does not wait for it', async (t) => {
  const site = saltSite(t, { restart_interval: '1h' });
  await site.sync();
  for (const name of ['a', 'b', 'c']) {
    site.remote.branch(name);
    t.like(await site.push(name), { ok: true, restarted: [], warnings: [{ code: 'restart_deferred' }] });
  }
  t.deepEqual([(await site.sync({ trigger: 'schedule' })).restarted, site.environments().length], [[], 4]);
  t.deepEqual((await site.sync({ trigger: 'api' })).restarted, ['salt']);
  t.is(site.restarts(), 2);
});

test('a deferred restart comes by itself', async (t) => {
  const site = saltSite(t, { restart_interval: 1 });
  await site.sync();
  site.remote.branch('a');
  t.deepEqual((await site.push('a')).restarted, []);
  t.true(await until(() => site.restarts() === 2));
});

test('with no restart command, a changed file gives a warning', async (t) => {
  const site = saltSite(t, { restart: undefined });
  t.deepEqual(codes((await site.sync()).warnings), ['restart_needed']);
  t.deepEqual((await site.sync()).warnings, []);
});

test('if the master does not come back, the previous config file does, and the schedule does not try again', async (t) => {
  const site = saltSite(t, (s) => ({
    health: ['sh', '-c', '! grep -q poison "$0"', s.path('roots.conf')],
    health_timeout: 0.3,
  }));
  await site.sync();
  const good = readFileSync(site.path('roots.conf'), 'utf8');
  site.remote.branch('poison');
  t.deepEqual(codes((await site.sync()).errors), ['master_unhealthy']);
  t.deepEqual([readFileSync(site.path('roots.conf'), 'utf8'), site.restarts()], [good, 3]);

  t.deepEqual(codes((await site.sync({ trigger: 'schedule' })).errors), ['config_rejected']);
  site.remote.remove('poison');
  t.like(await site.sync({ trigger: 'schedule' }), { ok: true, restarted: [] });
  t.is(site.restarts(), 3);
});

test('a config file that was there before is kept, and comes back if the master does not', async (t) => {
  const site = saltSite(t, (s) => ({ health: ['grep', '-q', 'by hand', s.path('roots.conf')], health_timeout: 0.3 }));
  writeFileSync(site.path('roots.conf'), '# by hand\n');
  const run = await site.sync();
  t.is(readFileSync(/is at (.*)\.$/.exec(run.warnings[0].message)[1], 'utf8'), '# by hand\n');
  t.is(readFileSync(site.path('roots.conf'), 'utf8'), '# by hand\n');
});

test('Puppet with no flush restarts once for a change and a removal together', async (t) => {
  const site = makeSite(t, { type: 'puppet' });
  site.remote.commit('production', { a: '1' });
  site.remote.branch('dev');
  await site.sync();
  site.remote.commit('production', { a: '2' });
  site.remote.remove('dev');
  t.deepEqual(actions(await site.sync()), { dev: 'removed', production: 'updated' });
  await site.sync();
  t.is(site.restarts(), 2);
});

test('a replaced generation stays for as long as the master has not been told', async (t) => {
  const site = makeSite(t, { type: 'puppet', target: { keep: 0, grace: 0 } });
  site.remote.commit('production', { a: '1' });
  const old = `${site.dir}/.gitroots/generations/${(await site.sync()).environments[0].generation}`;
  site.configure({ restart: ['false'] });
  site.remote.commit('production', { a: '2' });
  await site.sync();
  t.true(existsSync(old));
  site.configure({ restart: ['true'] });
  await site.sync();
  t.false(existsSync(old));
});

test('after commands get each change once, with its paths', async (t) => {
  const script =
    'echo "$GITROOTS_TARGET $GITROOTS_ENVIRONMENT $GITROOTS_ACTION $GITROOTS_OLD_COMMIT>$GITROOTS_NEW_COMMIT" $(cat) >> "$0"';
  const site = saltSite(t, (s) => ({ after: [['sh', '-c', script, s.path('log')]] }));
  const first = site.remote.tip('main');
  site.remote.branch('dev');
  await site.sync();
  const second = site.remote.commit('main', { 'states/a/b': 'x', 'states/top.sls': null });
  site.remote.remove('dev');
  await site.sync();
  await site.sync();
  t.deepEqual(readFileSync(site.path('log'), 'utf8').trim().split('\n'), [
    `salt base created >${first} states/top.sls`,
    `salt dev created >${first} states/top.sls`,
    `salt base updated ${first}>${second} states/a/b states/top.sls`,
    `salt dev removed ${first}> states/top.sls`,
  ]);
});

test('an after command that fails fails the run once, and the environment stays live', async (t) => {
  const site = saltSite(t, { after: [['false']] });
  t.like(await site.sync(), { ok: false, errors: [{ code: 'after_failed' }], environments: [{ action: 'created' }] });
  t.true((await site.sync()).ok);
});

test('the master restarts only if the meaning of its config file differs from what it has loaded', async (t) => {
  const site = saltSite(t, { restart_interval: '1h' });
  const file = site.path('roots.conf');
  await site.sync();
  site.remote.branch('brief');
  await site.push('brief');
  site.remote.remove('brief');
  t.deepEqual([(await site.push('brief')).warnings, site.environments()], [[], ['base']]);
  t.false(readStatus((await site.engine()).config).targets[0].restart_owed);

  writeFileSync(file, `# Who wrote this?\n${readFileSync(file, 'utf8')}`);
  t.deepEqual(codes((await site.sync()).warnings), ['drift_repaired']);
  writeFileSync(site.file, readFileSync(site.file, 'utf8').replace('  salt:', '  renamed:'));
  t.true((await site.sync()).ok);
  t.regex(readFileSync(file, 'utf8'), /target renamed/);
  t.is(site.restarts(), 1);

  // Whoever edits a setting may have restarted the master too.
  writeFileSync(file, `${readFileSync(file, 'utf8')}timeout: 9\n`);
  t.deepEqual((await site.sync()).restarted, ['renamed']);
});

test('after a restart has failed, it stays pending even if the change is taken back', async (t) => {
  const site = saltSite(t);
  await site.sync();
  const { restart } = site.config.targets.salt;
  // The interval keeps the retry from coming before the last sync.
  site.configure({ restart: ['false'], restart_interval: 3600 });
  site.remote.branch('brief');
  await site.sync();
  site.configure({ restart });
  site.remote.remove('brief');
  t.deepEqual((await site.sync()).restarted, ['salt']);
});
