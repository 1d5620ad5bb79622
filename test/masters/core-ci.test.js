import { existsSync, writeFileSync } from 'node:fs';
import { mock } from 'node:test';
import test from 'ava';
import { loadConfig } from '../../dist/config/load.js';
import { Retries } from '../../dist/engine/retries.js';
import { readStatus } from '../../dist/engine/status.js';
import { askForge } from '../../dist/sync/ci/ask.js';
import { strictly } from '../../dist/sync/strict.js';
import { gatedSite, job, startCiForge } from '../support/ci-forge.js';
import { until } from '../support/scratch.js';
import { actions, makeSite } from '../support/site.js';

const ana = { trigger: 'api', by: { name: 'ana' } };
/** A push gives the forge two seconds, which a loaded machine may miss. */
const look = (site) => site.sync({ branch: 'main' });
const sha = 'a'.repeat(40);
const many = (count, make) => Array.from({ length: count }, (_, at) => make(at));

/** Asks the forge about one commit, with no repository and no run. */
function ask(forge, lists, config = forge.config) {
  if (lists) forge.set(sha, lists);
  const layer = { name: 'salt', remote: `${forge.url}/ops/salt.git`, ref: 'refs/heads/main', commit: sha };
  const { signal } = new AbortController();
  return askForge(layer, {
    target: { forges: [config] },
    cause: { isManual: true },
    signal,
    watch: (_, work) => work(),
  });
}

// Only the tests decide when the forge is asked again.
mock.method(Retries.prototype, 'follow', () => {});

test('a protected environment takes a commit once CI has passed, and nothing else waits', async (t) => {
  const { forge, site, commit, has } = await gatedSite(t);
  const two = commit('two');
  const dev = commit('branch', 'dev');
  const missing = await site.sync();
  t.deepEqual(actions(missing), { base: 'held:waiting_for_ci', dev: 'created' });
  t.regex(missing.environments[0].message, /No CI has run for \w{12} in salt\..*--branch base --skip-ci/s);
  t.deepEqual([missing.ok, strictly(missing).ok, forge.asked.join().includes(dev)], [true, false, false]);

  forge.job(two, 'failed');
  await look(site);
  const engine = await site.engine();
  const url = `${forge.url}/ops/salt/-/commit/${two}`;
  t.like(readStatus(engine.config).environments[0], { state: 'held', code: 'ci_failed', waiting: two, url });
  const { runs } = readStatus(engine.config);
  await site.sync({ trigger: 'retry', branch: 'main' });
  t.deepEqual(readStatus(engine.config).runs, runs, 'a second look that finds nothing new is not logged');

  forge.job(two, 'success');
  await look(site);
  t.is(has(), 'two');
  forge.job(two, 'failed');
  t.deepEqual(actions(await engine.rollback('base', ana)), { base: 'updated' });
  t.deepEqual([actions(await engine.unpin('base', ana)), has()], [{ base: 'held:ci_failed' }, 'one']);
});

test('in a stream of pushes, the newest tip that has passed goes live, unless it was forced away', async (t) => {
  const { forge, site, commit, has } = await gatedSite(t);
  const push = async (text, options) => {
    const id = commit(text, 'main', options);
    forge.job(id, 'running');
    return [id, await look(site)];
  };
  const [[two], [three]] = [await push('two'), await push('three')];
  const unseen = commit('never the tip');
  for (const id of [two, three, unseen]) forge.job(id, 'success');
  const [four, run] = await push('four');
  t.like(run.environments, [
    { action: 'updated', commit: three },
    { action: 'held', commit: three, waiting: four },
  ]);
  t.like(readStatus((await site.engine()).config).environments, [{ state: 'held', commit: three, waiting: four }]);

  forge.job(four, 'success');
  await push('five', { from: three });
  t.is(has(), 'three');
});

test('what was rolled back does not return while the tip waits', async (t) => {
  const { forge, site, commit, has } = await gatedSite(t);
  const engine = await site.engine();
  forge.job(commit('two'), 'success');
  await look(site);
  await engine.rollback('base', ana);
  commit('three');
  t.deepEqual([actions(await engine.unpin('base', ana)), has()], [{ base: 'held:waiting_for_ci' }, 'one']);
});

test('--skip-ci is for one commit, even if another is pushed meanwhile, and is audited', async (t) => {
  const { forge, site, commit, has } = await gatedSite(t);
  const engine = await site.engine();
  commit('two');
  t.deepEqual(actions(await site.sync({ skipCi: true, dryRun: true })), { base: 'updated' });
  t.deepEqual(actions(await site.sync()), { base: 'held:waiting_for_ci' });

  const [started, go] = [site.path('started'), site.path('go')];
  site.configure({ validate: [['sh', '-c', 'touch "$0"; until [ -e "$1" ]; do sleep 0.05; done', started, go]] });
  const skipping = site.sync({ ...ana, branch: 'main', skipCi: true });
  await until(() => existsSync(started));
  const three = commit('three');
  const pushing = look(site);
  await until(() => forge.asked.some((request) => request.includes(three)));
  writeFileSync(go, '');
  const [run] = await Promise.all([skipping, pushing]);
  t.is(has(), 'two');
  t.like(run.warnings, [{ code: 'ci_skipped', environment: 'base' }]);
  t.like(engine.audit.read(), [{ actor: 'ana', details: '--skip-ci --branch main', run: run.id }]);
});

test('a forge that hangs delays no rollback and no other environment', async (t) => {
  const { forge, site, commit, has } = await gatedSite(t);
  forge.job(commit('two'), 'success');
  await look(site);
  const hung = [];
  forge.answer = (response) => hung.push(response);
  commit('three');
  commit('branch', 'dev');
  const resync = await site.sync({ trigger: 'schedule' });
  t.deepEqual([actions(resync), resync.restarted], [{ base: 'held:waiting_for_ci', dev: 'created' }, ['salt']]);
  t.regex(resync.environments[0].message, /it has not answered yet/);

  const before = hung.length;
  const asking = site.sync({ branch: 'main' });
  await until(() => hung.length > before);
  await (await site.engine()).rollback('base', ana);
  t.deepEqual([has(), hung[before].destroyed], ['one', false]);
  for (const response of hung) response.end(JSON.stringify([job({ status: 'success' })]));
  await asking;
  t.is(has(), 'one');
});

test("a source's own wait_for_ci gates that source, and needs a forge for it", async (t) => {
  const forge = await startCiForge(t);
  const site = makeSite(t);
  const sources = [{ remote: site.remote.path }, { remote: `${forge.url}/ops/salt.git`, wait_for_ci: true }];
  const refusal = () => t.throws(() => loadConfig(site.file)).message;
  site.configure({ sources });
  t.regex(refusal(), /sources\[1\]\.wait_for_ci needs a forge to ask/);
  site.configure({ wait_for_ci: true }, { report: { commit_status: forge.config } });
  t.regex(refusal(), /salt\.wait_for_ci needs a forge .* sources\[0\]/);

  sources[0].wait_for_ci = false;
  site.configure();
  site.remote.commit('main', { 'states/a.sls': 'one' });
  forge.remote.commit('main', { 'states/b.sls': 'one' });
  await site.sync();
  site.remote.commit('main', { 'states/a.sls': 'two' });
  t.deepEqual([actions(await site.sync()), forge.asked], [{ base: 'updated' }, []]);
  forge.remote.commit('main', { 'states/b.sls': 'two' });
  t.deepEqual(actions(await site.sync()), { base: 'held:waiting_for_ci' });
});

test("GitLab's jobs are judged one by one, on every page", async (t) => {
  const forge = await startCiForge(t, 'gitlab');
  const good = { name: 'lint', status: 'success' };
  const ours = (status) => ({ name: 'gitroots/master2/salt/base', status });
  for (const [state, ...jobs] of [
    ['missing', ours('success')],
    ['passed', good, ours('failed')],
    ['missing', { status: 'skipped' }],
    ['missing', { status: 'success', ref: 'feature' }],
    ['passed', good, { status: 'failed', allow_failure: true }],
    ['passed', good, { status: 'manual', allow_failure: true }],
    ['pending', good, { status: 'manual' }],
    ['pending', good, { status: 'a word of a later release' }],
    ['failed', { name: 'lint', status: 'running' }, { status: 'canceled' }],
    ['passed', { id: 9, status: 'success' }, { id: 8, status: 'failed' }],
    ['failed', ...many(205, (at) => ({ name: `job ${at}`, status: at === 204 ? 'failed' : 'success' }))],
  ])
    t.like(await ask(forge, { statuses: jobs.map(job) }), { state }, JSON.stringify(jobs.at(-1)));

  const linked = async (target_url) => (await ask(forge, { statuses: [job({ status: 'failed', target_url })] })).url;
  t.is(await linked('https://ci.example.com/7'), 'https://ci.example.com/7');
  t.is(await linked('javascript:alert(1)'), `${forge.url}/ops/salt/-/commit/${sha}`);
});

test("GitHub's statuses, check runs and check suites all count, on every page", async (t) => {
  const forge = await startCiForge(t, 'github');
  const status = (state, context = 'jenkins') => ({ context, state, target_url: null });
  const run = (conclusion) => ({ name: 'test', status: conclusion ? 'completed' : 'queued', conclusion });
  const suite = (slug, conclusion, count) => ({
    app: { slug, name: slug },
    conclusion,
    latest_check_runs_count: count,
  });
  for (const [state, statuses, runs = [], suites = []] of [
    ['missing', [status('success', 'gitroots/master1/salt/base')]],
    ['passed', [status('success')]],
    ['passed', [], [run('success'), run('skipped')], [suite('github-actions', 'success', 2), suite('idle', null, 0)]],
    ['pending', [status('success')], [run(null)]],
    ['pending', [], [run('success')], [suite('github-actions', null, 1)]],
    ['failed', [status('error')], [run('success')]],
    ['failed', [status('success')], [], [suite('github-actions', 'startup_failure', 0)]],
    ['failed', [], many(101, (at) => run(at === 100 ? 'timed_out' : 'success'))],
    ['pending', many(101, (at) => status(at === 100 ? 'pending' : 'success', `job ${at}`))],
  ])
    t.like(await ask(forge, { status: statuses, 'check-runs': runs, 'check-suites': suites }), { state });
});

test('a forge that refuses, or answers something else, lets nothing through', async (t) => {
  const forge = await startCiForge(t);
  forge.job(sha, 'success');
  const reasonWith = async (keys) => {
    const { state, reason } = await ask(forge, undefined, { ...forge.config, ...keys });
    return state === 'unknown' ? reason : '';
  };
  t.regex(await reasonWith({ token: 'an-expired-one' }), /HTTP 401 \(the token is wrong/);
  t.regex(await reasonWith({ token: undefined, token_file: '/no/such/file' }), /cannot read \/no\/such\/file/);
  forge.answer = (response) => response.end('<html>Sign in</html>');
  t.regex(await reasonWith({}), /not one of gitlab's API/);
});

test('a forge is left alone for as long as its rate limit lasts', async (t) => {
  const reset = String(Math.ceil(Date.now() / 1000) + 1800);
  for (const [kind, status, headers] of [
    ['gitlab', 429, { 'retry-after': '1800' }],
    ['github', 403, { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': reset }],
  ]) {
    const forge = await startCiForge(t, kind);
    forge.answer = (response) => response.writeHead(status, headers).end('{}');
    t.regex((await ask(forge)).reason, /its rate limit is reached until/);
    forge.answer = undefined;
    t.regex((await ask(forge)).reason, /its rate limit is reached until/);
  }
});
