import { existsSync } from 'node:fs';
import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import test from 'ava';
import { startDaemon } from '../support/daemon.js';
import { commandGate, finishes, remoteGate } from '../support/gates.js';
import { listen } from '../support/git-server.js';
import { until, writeFiles } from '../support/scratch.js';
import { actions, makeSite } from '../support/site.js';

const file = 'states/v';

/** A Salt site whose protected environment is live at version 1. `watchFlush` gives a check for the next flush. */
function saltSite(t, target) {
  const site = makeSite(t, { target });
  const list = 'cache/file_lists/roots/base.p';
  const watchFlush = () => {
    writeFiles(site.root, { [list]: '' });
    return () => !existsSync(site.path(list));
  };
  site.remote.commit('main', { [file]: '1' });
  return Object.assign(site, { branch: 'main', environment: 'base', url: site.remote.path, watchFlush });
}

/** The same for Puppet. */
async function puppetSite(t) {
  const flushes = [];
  const server = createServer((request, response) => {
    flushes.push(request.url);
    response.writeHead(204).end();
  });
  const site = makeSite(t, {
    type: 'puppet',
    target: { flush: { url: `http://127.0.0.1:${await listen(t, server)}` } },
  });
  const watchFlush = () => {
    flushes.length = 0;
    return () => flushes.some((url) => url.endsWith('environment=production'));
  };
  site.remote.commit('production', { [file]: '1' });
  return Object.assign(site, { branch: 'production', environment: 'production', url: site.remote.path, watchFlush });
}

/**
 * While `blocked`, a run of the branch `feature`, waits at the gate: a hotfix and a rollback by each way there is.
 * `syncWaits` allows an operator's sync to stay for a pending restart, once it has switched and flushed.
 */
async function passesTheGate(t, { site, daemon, gate, blocked, syncWaits = false }) {
  const { branch, environment } = site;
  const live = () => site.read(`${environment}/${file}`);
  const byApi = async (path) => t.like(await daemon.post(path), { status: 200 }, path);
  const byCli = async (...args) => t.like(await site.cli(...args), { code: 0 }, args.join(' '));
  const byWebhook = async () => t.like(await daemon.run(await daemon.webhook(branch, site.url)), { errors: [] });
  const staying = [];
  const goesLive = async (version, what, act, mayStay = false) => {
    const isFlushed = site.watchFlush();
    const done = act();
    if (mayStay) staying.push(done);
    await finishes(what, mayStay ? until(() => live() === version && isFlushed()) : done);
    t.deepEqual({ live: live(), flushed: isFlushed() }, { live: version, flushed: true }, what);
  };
  const hotfix = (version, ...rest) => {
    site.remote.commit(branch, { [file]: version });
    return goesLive(version, ...rest);
  };

  await gate.reached();
  await hotfix('2', "the webhook's hotfix", byWebhook);
  await hotfix('3', "the API's hotfix", () => byApi(`/sync?branch=${branch}&wait=true`), syncWaits);
  await hotfix('4', "the command line's hotfix", () => byCli('sync', '--branch', branch), syncWaits);
  await goesLive('3', "the API's rollback", () => byApi(`/rollback?environment=${environment}`));
  await goesLive('2', "the command line's rollback", () => byCli('rollback', environment));
  t.true(await daemon.isPending(blocked), 'the other run is still at the gate');

  gate.open();
  t.like(await daemon.run(blocked), { errors: [] });
  await Promise.all(staying);
  t.deepEqual([site.environments(), live()], [[environment, 'feature'].sort(), '2']);
}

test("a hotfix and a rollback do not wait for another branch's module remote", async (t) => {
  const site = await puppetSite(t);
  const gate = await remoteGate(t, site.root);
  const daemon = await startDaemon(t, site);
  site.addRemote('module').commit('main', { v: '1' });
  site.remote.commit('feature', { Puppetfile: `mod 'm', git: '${gate.url}/module.git'` }, { from: 'production' });
  gate.shut();
  await passesTheGate(t, { site, daemon, gate, blocked: await daemon.webhook('feature') });
});

test("a hotfix and a rollback do not wait for another branch's submodule", async (t) => {
  const site = saltSite(t);
  const gate = await remoteGate(t, site.root);
  const daemon = await startDaemon(t, site);
  const submodule = site.addRemote('formula').commit('main', { v: '1' });
  const entry = `[submodule "f"]\npath = states/f\nurl = ${gate.url}/formula.git\n`;
  site.remote.commit('feature', { '.gitmodules': entry, 'states/f': { submodule } }, { from: 'main' });
  gate.shut();
  await passesTheGate(t, { site, daemon, gate, blocked: await daemon.webhook('feature') });
});

for (const key of ['validate', 'after']) {
  test(`a hotfix and a rollback do not wait for another branch's ${key} command`, async (t) => {
    const site = saltSite(t);
    const gate = commandGate(t, site.path('gate'));
    site.configure({ [key]: [gate.command('test "$GITROOTS_ENVIRONMENT" = feature')] });
    const daemon = await startDaemon(t, site);
    site.remote.branch('feature');
    gate.shut();
    await passesTheGate(t, { site, daemon, gate, blocked: await daemon.webhook('feature') });
  });
}

test('a hotfix and a rollback do not wait for the restart that another branch has caused', async (t) => {
  const site = saltSite(t);
  const gate = commandGate(t, site.path('gate'));
  site.configure({ restart: gate.command() });
  const daemon = await startDaemon(t, site);
  site.remote.branch('feature');
  gate.shut();
  const { id } = (await daemon.post('/sync?branch=feature')).body;
  await passesTheGate(t, { site, daemon, gate, blocked: id, syncWaits: true });
});

for (const [asker, ask] of [
  ['its webhook', (site, daemon) => daemon.webhook('feature', site.url)],
  ['a resync', async (site, daemon) => (await daemon.post('/sync')).body.id],
]) {
  test(`a hotfix and a rollback do not wait while ${asker} downloads another branch`, async (t) => {
    const site = saltSite(t);
    const gate = await remoteGate(t, site.root);
    site.url = `${gate.url}/remote.git`;
    site.configure({ sources: [{ remote: site.url }] });
    const daemon = await startDaemon(t, site);
    const commit = site.remote.commit('feature', { 'states/huge': 'stands for a huge file' }, { from: 'main' });
    gate.shut(({ body }) => body.includes(`want ${commit}`));
    await passesTheGate(t, { site, daemon, gate, blocked: await ask(site, daemon) });
  });
}

/** `base` has been live at 1 and 2, and the daemon's check of version 3 is at the gate. */
async function checkingBase(t) {
  const site = saltSite(t);
  const gate = commandGate(t, site.path('gate'));
  site.configure({ validate: [gate.command(`grep -q 3 ${file}`)] });
  const daemon = await startDaemon(t, site);
  site.remote.commit('main', { [file]: '2' });
  await daemon.run(await daemon.webhook('main'));
  site.remote.commit('main', { [file]: '3' });
  gate.shut();
  const blocked = await daemon.webhook('main');
  await gate.reached();
  return { site, daemon, gate, blocked };
}

test('a newer commit ends the check of the one that it replaces', async (t) => {
  const { site, daemon, gate, blocked } = await checkingBase(t);
  site.remote.commit('main', { [file]: '4' });
  t.like(actions(await finishes('the hotfix', daemon.run(await daemon.webhook('main')))), { base: 'updated' });
  await finishes('the older run', daemon.run(blocked));
  await until(() => !existsSync(`/proc/${gate.held()[0]}/cwd`), 'the older check to be killed');
  t.is(site.read(`base/${file}`), '4');
});

for (const [way, rollBack] of [
  ['the API', async (site, daemon) => (await daemon.post('/rollback?environment=base')).status === 200],
  ['the command line', async (site) => (await site.cli('rollback', 'base')).code === 0],
]) {
  test(`a rollback by ${way} passes a push that is being checked, and that push stays out`, async (t) => {
    const { site, daemon, gate, blocked } = await checkingBase(t);
    t.true(await finishes('the rollback', rollBack(site, daemon)));
    t.is(site.read(`base/${file}`), '1');
    gate.open();
    await daemon.run(blocked);
    t.is(site.read(`base/${file}`), '1');
  });
}

/** Production follows a module's branch. Both have moved to version 2, and the module's remote does not answer. */
async function withLateModule(t) {
  const site = await puppetSite(t);
  const gate = await remoteGate(t, site.root);
  const module = site.addRemote('module');
  module.commit('main', { v: '1' });
  site.remote.commit('production', { Puppetfile: `mod 'm', git: '${gate.url}/module.git', branch: 'main'` });
  const daemon = await startDaemon(t, site);
  module.commit('main', { v: '2' });
  site.remote.commit('production', { [file]: '2' });
  gate.shut();
  const live = () => ({ own: site.read(`production/${file}`), module: site.read('production/modules/m/v') });
  const retry = (fits) =>
    until(async () =>
      (await daemon.get('/status')).body.runs.find((run) => run.triggers.includes('retry') && fits(run)),
    );
  return { site, daemon, gate, live, retry };
}

test("a webhook's push goes live without a module that is late, and catches up when that answers", async (t) => {
  const { daemon, gate, live, retry } = await withLateModule(t);
  const run = await finishes('the push', daemon.run(await daemon.webhook('production')));
  t.deepEqual(
    [run.ok, run.warnings.map(({ code }) => code), live()],
    [true, ['module_late'], { own: '2', module: '1' }],
  );
  gate.open();
  t.true((await retry((later) => actions(later).production === 'updated')).ok);
  t.deepEqual(live(), { own: '2', module: '2' });
});

test('a late module that turns out to be down fails the run that catches up', async (t) => {
  const { daemon, gate, live, retry } = await withLateModule(t);
  t.true((await finishes('the push', daemon.run(await daemon.webhook('production')))).ok);
  gate.fail();
  t.regex((await retry(({ ok }) => !ok)).errors[0].message, /module\.git/);
  t.deepEqual(live(), { own: '2', module: '1' });
});

test('sync and /sync wait for a module that is late', async (t) => {
  const { site, daemon, gate, live } = await withLateModule(t);
  const byApi = daemon.post('/sync?branch=production&wait=true');
  const byCli = site.cli('sync', '--branch', 'production', '--json');
  await gate.reached();
  // A webhook's run would have gone ahead after 5 s.
  await sleep(6000);
  t.deepEqual(live(), { own: '1', module: '1' });
  gate.open();
  for (const run of [(await byApi).body, JSON.parse((await byCli).stdout)]) t.like(run, { ok: true, warnings: [] });
  t.deepEqual(live(), { own: '2', module: '2' });
});
