import { mkdirSync } from 'node:fs';
import test from 'ava';
import { startDaemon } from '../support/daemon.js';
import { openApiChecker } from '../support/openapi.js';
import { actions, makeSite } from '../support/site.js';

// One daemon serves all of these, in order, and each of its answers is held to the OpenAPI file.
const site = makeSite(undefined, {
  target: { validate: [['sh', '-c', '! test -e broken']], protected: ['staging'] },
  top: { api: { token: ['the-old-token', 'the-new-tökén:2'] } },
});
const check = openApiChecker();
const basic = (password) => ({
  token: null,
  headers: { authorization: `Basic ${Buffer.from(`me:${password}`).toString('base64')}` },
});
const commit = (branch, text, options) => site.remote.commit(branch, { 'states/top.sls': text }, options);
let daemon;

async function ask(method, path, options) {
  const answer = await daemon.request(method, path, { token: 'the-old-token', ...options });
  check(method, path, answer);
  return answer;
}
const get = (path, options) => ask('GET', path, options);
const post = (path, body, options) => ask('POST', path, { body, ...options });

test.before(async () => {
  daemon = await startDaemon(undefined, site);
  daemon.token = 'the-old-token';
});
test.after.always(() => daemon.stop());

test.serial('the daemon is alive from the start, and ready once something is live', async (t) => {
  t.is((await get('/healthz', { token: null })).status, 200);
  t.like(await get('/readyz', { token: null }), { status: 503, body: { message: 'Nothing is live in: salt.' } });
  t.like(await post('/sync?wait=true'), { status: 500, body: { ok: false } });
  const id = commit('main', 'one');
  const { status, body } = await post('/sync?wait=true');
  t.is(status, 200);
  t.like(body, { ok: true, restarted: ['salt'], triggers: ['api'], environments: [{ name: 'base', commit: id }] });
  t.is((await get('/readyz', { token: null })).status, 200);
});

test.serial('without wait, /sync gives an id that /runs knows', async (t) => {
  commit('main', 'two');
  const { status, body } = await post('/sync');
  t.is(status, 202);
  t.deepEqual(actions(await daemon.run(body.id)), { base: 'updated' });
  t.like(await get(`/runs/${body.id}`), { status: 200, body: { id: body.id } });
  t.like(await get('/runs/none'), { status: 404, body: { code: 'unknown_run' } });
});

test.serial('a dry run shows the plan and the diff, and a branch limits a run', async (t) => {
  site.remote.branch('feature/x');
  site.remote.branch('staging');
  const { body } = await post('/sync?dry_run', { wait: true });
  t.deepEqual(actions(body), { base: 'unchanged', feature_x: 'created', staging: 'created' });
  t.regex(body.config_diffs[0].diff, /^\+.*feature_x/m);
  t.deepEqual(site.environments(), ['base']);
  await post('/sync', { wait: true, target: 'salt', branch: 'feature/x', dry_run: null });
  t.deepEqual(site.environments(), ['base', 'feature_x']);
});

test.serial('adopt and force_prune reach the run', async (t) => {
  mkdirSync(`${site.dir}/staging`);
  t.is((await post('/sync?wait=1')).status, 500);
  t.is(actions((await post('/sync?wait=1&adopt=1')).body).staging, 'created');
  site.remote.remove('staging');
  t.regex(actions((await post('/sync?wait=1')).body).staging, /^held/);
  t.is(actions((await post('/sync?wait=1&force_prune=true')).body).staging, 'removed');
});

test.serial('history, rollback and unpin take the environment in the query, the body or the path', async (t) => {
  const { body: history } = await get('/history?environment=base');
  t.deepEqual(
    history.map(({ action }) => action),
    ['updated', 'created'],
  );
  t.deepEqual((await get('/history/base')).body, history);
  t.deepEqual((await get('/environments/base/history?target=salt')).body, history);

  t.is((await post('/rollback', { environment: 'base' })).status, 200);
  await post('/sync?wait=true');
  t.is(site.read('base/states/top.sls'), 'one');
  t.like((await get('/status')).body.environments[0], { name: 'base', state: 'pinned', commit: history[1].commit });
  t.is((await post('/unpin/base')).status, 200);
  t.is(site.read('base/states/top.sls'), 'two');
  t.is((await post(`/environments/base/rollback?to=${history[1].commit}`)).status, 200);
  t.is(site.read('base/states/top.sls'), 'one');
  t.is((await post('/unpin?environment=base')).status, 200);
  t.regex((await get('/environments/a/b%2Fc/history')).body.message, /a\/b\/c/);
});

test.serial('a mistake in a request gets 400 and starts no run', async (t) => {
  commit('main', 'three');
  for (const [path, body, message] of [
    ['/sync?dryrun=true', undefined, /Unknown parameter "dryrun".*dry_run/],
    ['/sync?dry_run=maybe', undefined, /"dry_run" must be true or false/],
    ['/sync?dry_run=true', { dry_run: false }, /"dry_run" is given twice/],
    ['/sync?branch=', undefined, /"branch" must not be empty/],
    ['/sync?branch=a&branch=b', undefined, /"branch" must be one piece of text/],
    ['/sync?target=puppet', undefined, /puppet/],
    ['/sync?target=constructor', undefined, /constructor/],
    ['/sync?branch=a..b', undefined, /a\.\.b/],
    ['/sync?fleet=true', undefined, /needs wait=true/],
    ['/sync', '{"wait": tru', /not valid JSON/],
    ['/sync', '[]', /must be a JSON object/],
    ['/rollback', undefined, /"environment" is required/],
    ['/rollback/nowhere', undefined, /nowhere/],
  ]) {
    const answer = await post(path, body);
    t.is(answer.status, 400, path);
    t.regex(answer.body.message, message);
  }
  t.is(actions((await post('/sync?wait=true&fleet=true')).body).base, 'updated');
});

test.serial('each listed token is taken, as a Bearer or for GET as a Basic password', async (t) => {
  t.is((await get('/status', { token: Buffer.from('the-new-tökén:2').toString('latin1') })).status, 200);
  t.is((await get('/status', basic('the-new-tökén:2'))).status, 200);
  for (const path of ['/', '/status', '/runs/x', '/history/base']) {
    for (const options of [{ token: null }, { token: 'the-old-toke' }, basic('')]) {
      const { status, headers } = await get(path, options);
      t.deepEqual([status, headers.get('www-authenticate').split(' ')[0]], [401, 'Basic']);
    }
  }
});

test.serial('a route that changes something never takes Basic, which a browser would send by itself', async (t) => {
  for (const path of ['/sync', '/rollback/base', '/unpin/base']) {
    t.is((await post(path, undefined, basic('the-old-token'))).status, 401);
  }
});

test.serial('an unknown route gets 404, and a wrong method 405', async (t) => {
  t.like(await daemon.get('/nothing'), { status: 404, body: { code: 'not_found' } });
  const { status, headers } = await daemon.get('/sync');
  t.deepEqual([status, headers.get('allow')], [405, 'POST']);
  t.like(await daemon.request('HEAD', '/healthz'), { status: 200, text: '' });
});

test.serial('a failed environment shows in the status, the metrics and the log', async (t) => {
  site.remote.commit('feature/x', { broken: '' });
  commit('main', 'four');
  const headers = { 'x-gitlab-token': daemon.secret, 'x-gitlab-event': 'Push Hook' };
  await daemon.run((await post('/webhook', { ref: 'refs/heads/main' }, { headers })).body.id);
  const { body: run } = await post('/sync?wait=true');
  t.like((await get('/status')).body, { ok: false, daemon: { ready: true, errors: [] } });

  const lines = (await get('/metrics', { token: null })).text.split('\n');
  for (const line of [
    'gitroots_environments{target="salt",state="live"} 1',
    'gitroots_environments{target="salt",state="failed"} 1',
    'gitroots_push_to_live_seconds_count{target="salt"} 1',
    `gitroots_restarts_total{target="salt"} ${site.restarts()}`,
    'gitroots_http_requests_total{route="/webhook",status="202"} 1',
    'gitroots_drift_total{target="salt",repaired="true"} 0',
  ]) {
    t.true(lines.includes(line), line);
  }
  t.false(lines.some((line) => line.includes('feature_x')));
  t.like(await daemon.logged(/^base created/), { level: 'info', target: 'salt', environment: 'base', branch: 'main' });
  t.like(
    daemon.logs().filter((line) => line.run === run.id),
    [
      { level: 'error', environment: 'feature_x', code: run.errors[0].code },
      { level: 'error', msg: 'run failed', triggers: ['api'] },
    ],
  );
});

test.serial("the page holds users' text as text, and is not sent again while it is the same", async (t) => {
  commit('main', 'five', { message: '</td><script>alert(1)</script>' });
  await post('/sync?wait=true');
  for (const path of ['/', '/?environment=base']) {
    const { text, headers } = await get(path);
    t.true(text.includes('&lt;/td&gt;&lt;script&gt;alert(1)'));
    t.regex(headers.get('content-security-policy'), /^default-src 'none'; style-src 'sha256-/);
    t.is((await daemon.get(path, { headers: { 'if-none-match': headers.get('etag') } })).status, 304);
  }
  t.regex((await get('/?environment=<b>')).text, /no environment <bdi>&lt;b&gt;/);
});
