import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, readFileSync, realpathSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import test from 'ava';
import { readStatus } from '../../dist/engine/status.js';
import { actions, makeSite } from '../support/site.js';

const cli = { trigger: 'cli' };

/** `base` has been live at versions 1 and 2, and `dev` at 1. */
async function running(t, target) {
  const site = makeSite(t, { target });
  const commit = (v, branch = 'main') => site.remote.commit(branch, { 'states/v': v });
  commit('1');
  site.remote.branch('dev');
  await site.sync();
  cpSync(site.path('state'), site.path('backup'), { recursive: true });
  commit('2');
  await site.push('main');
  const engine = await site.engine();
  const version = (name = 'base') => site.read(`${name}/states/v`);
  return {
    site,
    engine,
    commit,
    version,
    status: () => readStatus(engine.config),
    unplug: () => renameSync(site.remote.path, site.path('away')),
  };
}

test('with the remote down, an old state_dir takes nothing back', async (t) => {
  const { site, version, unplug } = await running(t);
  rmSync(site.path('state'), { recursive: true });
  renameSync(site.path('backup'), site.path('state'));
  unplug();
  t.like(actions(await site.sync()), { base: 'unchanged' });
  t.is(version(), '2');
});

test('with the remote down, unpin does not bring back the commit that was rolled back', async (t) => {
  const { engine, version, unplug, status } = await running(t);
  await engine.rollback('base', cli);
  unplug();
  t.false((await engine.unpin('base', cli)).ok);
  t.deepEqual([version(), status().environments[0].pinned], ['1', false]);
});

test('a rollback does not wait for a run whose remote hangs', async (t) => {
  const { site, engine, version } = await running(t);
  const silent = createServer((socket) => socket.on('error', () => {}).resume()).listen(0, '127.0.0.1');
  await once(silent.unref(), 'listening');
  const hanging = { remote: `git://127.0.0.1:${silent.address().port}/formula.git`, ref: 'main', mount: 'states/f' };
  site.configure({ sources: [{ remote: site.remote.path }, hanging] });
  const stuck = (await site.engine()).request({ trigger: 'schedule' });
  await once(silent, 'connection');
  t.true((await engine.rollback('base', cli)).ok);
  t.deepEqual([version(), engine.findRun(stuck.id)], ['1', 'pending']);
});

test('a push to another branch restores a lost link, and the master keeps that environment', async (t) => {
  const { site, commit, version, status } = await running(t);
  rmSync(join(site.dir, 'dev'));
  t.like(status(), { ok: false, environments: [{ state: 'live' }, { name: 'dev', state: 'failed' }] });
  commit('3');
  t.like(await site.push('main'), { ok: true, restarted: [], warnings: [{ code: 'drift_repaired' }] });
  t.deepEqual([version(), version('dev'), status().ok], ['3', '1', true]);
});

test('an environment that has lost both its link and its branch goes for good', async (t) => {
  const { site, engine } = await running(t);
  rmSync(site.dir, { recursive: true });
  site.remote.remove('dev');
  t.like(await site.sync(), { ok: true, restarted: ['salt'] });
  t.like(await engine.verify({ ...cli, depth: 'links', repair: true }).done, { ok: true, drift: [] });
  t.deepEqual(site.environments(), ['base']);
});

test('a deleted .gitroots comes back as it was, though the tip fails its checks', async (t) => {
  const { site, commit, version } = await running(t, { validate: [['sh', '-c', '! grep bad states/v']] });
  commit('bad');
  rmSync(join(site.dir, '.gitroots'), { recursive: true });
  t.deepEqual(actions(await site.sync()), { base: 'failed:validation_failed', dev: 'created' });
  t.is(version(), '2');
});

test('a rollback does not try a config file again that the master did not come back from', async (t) => {
  const { site, engine } = await running(t, (s) => ({
    health: ['sh', '-c', '! grep poison "$0"', s.path('roots.conf')],
    health_timeout: 0.2,
  }));
  site.remote.branch('poison');
  await site.sync();
  t.like(await engine.rollback('base', cli), { ok: true, restarted: [] });
  t.notRegex(readFileSync(site.path('roots.conf'), 'utf8'), /poison/);
});

test('repairs push neither the previous generation nor its history out', async (t) => {
  const { site, engine, version, unplug } = await running(t, { keep: 1, grace: 0 });
  for (const litter of ['a', 'b', 'c']) {
    writeFileSync(join(site.dir, 'base', litter), '');
    await engine.verify({ ...cli, depth: 'stat', repair: true }).done;
  }
  t.deepEqual(
    engine.history('base').map(({ trigger }) => trigger),
    ['drift', 'webhook', 'cli'],
  );
  unplug();
  rmSync(site.path('state'), { recursive: true });
  await engine.rollback('base', cli);
  t.is(version(), '1');
});

test("status shows an after command's failure, whose message holds none of its arguments", async (t) => {
  const { status } = await running(t, { after: [['false', 'Bearer hunter2']] });
  t.like(status(), { ok: false, targets: [{ errors: [{ code: 'after_failed' }] }] });
  t.notRegex(JSON.stringify(status()), /hunter2/);
});

test("an after command's failure stands, as plain text, until its environment deploys again", async (t) => {
  const script = 'test ! -e "$GITROOTS_PATH/bad" || { printf "\\033[31mno\\033[0m"; false; }';
  const { site, engine, status } = await running(t, { after: [['sh', '-c', script]] });
  site.remote.commit('main', { bad: '' });
  const { errors } = await site.push('main');
  t.like(errors, [{ message: 'salt/base: after[0], "sh …", exited with 1.\nno' }]);
  rmSync(join(site.dir, 'base/bad'));
  await engine.verify({ trigger: 'drift', depth: 'stat', repair: true }).done;
  t.true((await site.sync()).ok);
  t.like(status(), { ok: false, environments: [{ state: 'live', errors }] });
  await engine.rollback('base', cli);
  t.true(status().ok);
});

test('a config file that has moved is no drift, and the old one is pointed out', async (t) => {
  const { site } = await running(t);
  site.configure({ config_file: site.path('new.conf') });
  t.like(await site.sync(), { ok: true, drift: [], restarted: ['salt'], warnings: [{ code: 'config_moved' }] });
});

test("a copy of Puppet's dir gets links of its own", async (t) => {
  const site = makeSite(t, { type: 'puppet' });
  site.remote.commit('production', { a: '1' });
  await site.sync();
  execFileSync('cp', ['-a', site.dir, site.path('copy')]);
  site.configure({ dir: site.path('copy') });
  t.true((await site.sync()).ok);
  t.true(realpathSync(site.path('copy/production')).startsWith(site.path('copy/.gitroots/')));
});

test('a dry run finds a base that has no states', async (t) => {
  const site = makeSite(t);
  site.remote.commit('main', { 'top.sls': '' });
  t.regex((await site.sync({ dryRun: true })).errors[0].message, /mount: states/);
});
