import { readFileSync } from 'node:fs';
import test from 'ava';
import { parseConfig } from '../../dist/config/load.js';
import { readApiTokens } from '../../dist/daemon/tokens.js';
import { startDaemon } from '../support/daemon.js';
import { openApiChecker } from '../support/openapi.js';
import { makeSite } from '../support/site.js';

const roles = ['read', 'report', 'sync', 'admin'];
const tokenOf = (name) => `token-of-${name}`;
const tokens = [
  ...roles.map((role) => ({ name: `a-${role}`, role, token: tokenOf(role) })),
  { name: 'salt-team', role: 'admin', token: tokenOf('salt-team'), targets: ['salt'] },
];
// Nothing of the second target may reach salt-team, so all of it has "hush" in its name.
const site = makeSite(undefined, { top: { api: { token: tokenOf('old'), tokens } } });
const hush = site.addRemote('hush', { head: 'production' });
site.config.targets.hush = { type: 'puppet', dir: site.path('hush'), sources: [{ remote: hush.path }] };
site.config.stacks = { hushstack: { target: 'hush', run: ['true'] } };
const as = (name) => ({ token: tokenOf(name) });
const check = openApiChecker();
let daemon;

test.before(async () => {
  site.remote.commit('main', { 'states/top.sls': 'one' });
  hush.commit('production', { 'modules/hush/tasks/init.sh': '#!/bin/sh\n' }, { message: 'hush' });
  hush.branch('hushed');
  daemon = await startDaemon(undefined, site);
});
test.after.always(() => daemon.stop());

const anyone = [...roles, 'nobody'];
const readers = ['read', 'sync', 'admin'];
const whoMay = {
  'GET /': readers,
  'GET /status': readers,
  'GET /audit': readers,
  'GET /runs': readers,
  'GET /history': readers,
  'GET /diff': readers,
  'GET /modules': readers,
  'GET /nodes': readers,
  'GET /tasks': readers,
  'GET /plans': readers,
  'GET /apply': readers,
  'POST /sync': ['sync', 'admin'],
  'POST /reports': ['report', 'admin'],
  'POST /rollback': ['admin'],
  'POST /unpin': ['admin'],
  'POST /freeze': ['admin'],
  'POST /thaw': ['admin'],
  'POST /apply': ['admin'],
  'POST /impact': ['admin'],
  'POST /tasks': [],
  'POST /webhook': [],
  'POST /api': [],
  'GET /health': anyone,
  'GET /healthz': anyone,
  'GET /readyz': anyone,
  'GET /metrics': anyone,
};

/** The OpenAPI file has every route, as another test makes sure. */
const routes = Object.entries(
  JSON.parse(readFileSync(new URL('../../docs/openapi.json', import.meta.url), 'utf8')).paths,
).flatMap(([path, methods]) =>
  Object.entries(methods).map(([method, { parameters }]) => ({
    method: method.toUpperCase(),
    path,
    takes: (name) => parameters.some((parameter) => parameter.name === name),
    key: `${method.toUpperCase()} /${path.replace('/environments/{environment}', '').split('/')[1]}`,
  })),
);

test.serial('each route lets in the roles that this table names, and no others', async (t) => {
  for (const { method, path, key } of routes) {
    const admitted = [];
    for (const role of anyone) {
      // The unknown parameter keeps an admitted request from changing anything.
      const { status, body } = await daemon.request(method, `${path.replace(/\{\w+\}/g, 'x')}?unknown=1`, as(role));
      if (status !== 401 && status !== 403) admitted.push(role);
      else if (role !== 'nobody' && whoMay[key]?.length)
        t.like({ status, ...body }, { status: 403, code: 'forbidden' });
    }
    t.deepEqual(admitted, whoMay[key], `${method} ${path}`);
  }
});

test.serial('adopt and force_prune need an admin, as which api.token counts', async (t) => {
  for (const flag of ['adopt', 'force_prune']) {
    const statuses = [];
    for (const name of ['sync', 'admin', 'old'])
      statuses.push((await daemon.post('/sync', { [flag]: true, wait: true, target: 'salt' }, as(name))).status);
    t.deepEqual(statuses, [403, 200, 200]);
  }
});

test.serial('a token that is limited to targets sees and changes nothing of another, on any route', async (t) => {
  const { body: run } = await daemon.post('/sync?wait=true', undefined, as('admin'));
  const before = hush.tip('production');
  hush.commit('production', { more: 'hush' });
  const hints = { id: run.id, environment: 'production', module: 'hush', task: 'init', plan: 'init' };
  for (const { method, path, takes } of routes) {
    for (const given of [
      {},
      { environment: 'production' },
      { target: 'hush', environment: 'production' },
      { all: true },
      { stack: 'x' },
    ]) {
      const values = Object.entries({ wait: true, reason: 'why', node: 'x', outcome: 'ok', ...given }).filter(
        ([name]) => takes(name),
      );
      const url = `${path.replace(/\{(\w+)\}/g, (_, name) => hints[name] ?? 'x')}?${new URLSearchParams(values)}`;
      const { status, text } = await daemon.request(method, url, as('salt-team'));
      t.notRegex(text, /hush/, `${method} ${url}`);
      if (given.target && takes('target')) t.is(status, 403, `${method} ${url}`);
    }
  }
  const { body: status } = await daemon.get('/status', as('admin'));
  t.like(
    status.environments.find(({ name }) => name === 'production'),
    { commit: before, state: 'live' },
  );
  t.deepEqual(status.stacks, []);
  t.is((await daemon.get(`/runs/${run.id.split('.')[0]}`, as('salt-team'))).status, 200);
  t.regex((await daemon.get('/metrics', as('salt-team'))).text, /^gitroots_environments\{target="salt"/m);
  t.regex((await daemon.get('/tasks?environment=production', as('read'))).text, /hush/);
});

test.serial('the audit trail names the token or the pusher, and counts strangers', async (t) => {
  const read = async (query) => {
    const answer = await daemon.get(`/audit?${query}`, as('read'));
    check('GET', '/audit', answer);
    return answer.body;
  };
  site.remote.commit('main', { 'states/top.sls': 'two' });
  const headers = { 'x-gitlab-token': daemon.secret, 'x-gitlab-event': 'Push Hook' };
  const push = { ref: 'refs/heads/main', user_username: 'maria', project: { git_http_url: site.remote.path } };
  await daemon.run((await daemon.post('/webhook', push, { token: null, headers })).body.id);
  await daemon.post('/rollback/base', undefined, as('sync'));
  const { body: run } = await daemon.post('/rollback/base', undefined, as('admin'));
  t.like(await read('target=salt&limit=1'), [
    { actor: 'a-admin', action: 'rollback', target: 'salt', environment: 'base', reason: null, run: run.id },
  ]);
  t.like(await read('environment=base&limit=2'), [
    { actor: 'a-admin' },
    { actor: 'a-sync', action: 'rollback', refused: 'forbidden' },
  ]);
  t.like((await read('target=salt&limit=2'))[1], { actor: 'maria', action: 'sync', details: '--branch main' });
  await daemon.logged(/^a-admin asked for rollback salt\/base$/);
  await daemon.logged(/^base rolled back$/);
  t.regex((await daemon.get('/', as('read'))).text, /a-admin[^]*rollback salt\/base/);

  const strangers = async () => (await read('')).filter((one) => one.actor === '(stranger)' && one.action === 'sync');
  for (let i = 0; i < 20; i++) await daemon.post('/sync', undefined, as(`guess-${i}`));
  t.deepEqual(
    (await strangers()).map(({ count }) => count),
    [20, 1],
  );
});

test.serial('a freeze over the API names its token, sets off no alert, and fails a strict sync', async (t) => {
  const post = async (path, body, name = 'salt-team') => {
    const answer = await daemon.post(path, body, as(name));
    check('POST', path, answer);
    return answer;
  };
  await post('/thaw');
  await post('/unpin/base');
  t.is((await post('/freeze', { reason: 'audit', environment: [] })).status, 400);
  const { freezes } = (await post('/freeze', { reason: 'audit', until: '1h' })).body;
  t.deepEqual(
    freezes.map(({ target, owner }) => [target, owner]),
    [['salt', 'salt-team']],
  );
  site.remote.commit('main', { 'states/top.sls': 'three' });
  t.like(await post('/sync?wait&strict'), { status: 500, body: { errors: [{ code: 'frozen' }] } });
  t.like(await post('/sync?wait'), { status: 200 });
  const status = await daemon.get('/status', as('read'));
  check('GET', '/status', status);
  t.like(status.body, { ok: true, freezes });
  const { text } = await daemon.get('/metrics', as('read'));
  t.regex(text, /^gitroots_environments\{target="salt",state="held"\} 0$/m);
  t.regex(text, /^gitroots_frozen_environments\{target="salt"\} 1$/m);
  t.like((await post('/thaw?environment=base')).body, { environments: [{ action: 'updated' }] });
});

test.serial('private_metrics keeps the names of targets from those who may not read', async (t) => {
  site.configure({}, { api: { tokens, private_metrics: true } });
  await daemon.logged(/^config reloaded/);
  const statuses = [];
  for (const name of ['nobody', 'report', 'read']) statuses.push((await daemon.get('/metrics', as(name))).status);
  t.deepEqual(statuses, [401, 403, 200]);
});

test('a mistake in api.tokens is refused, and never widens a token', (t) => {
  const read = (list) => () =>
    readApiTokens(
      parseConfig(`targets: {a: {type: plain, dir: a, sources: [{remote: r}]}}\napi: {tokens: [${list}]}`, '/x/y.yaml'),
    );
  const ci = 'name: ci, role: sync, token: the-secret';
  for (const [list, message] of [
    [`{${ci}, targets: }`, /targets has no value/],
    [`{${ci}, targets: []}`, /must name a target/],
    [`{${ci}, targets: b}`, /has "b", but the targets are: a/],
    [`{${ci}}, {${ci}2}`, /name is that of another token/],
    [`{${ci}}, {name: boss, role: admin, token: the-secret}`, /"ci" and "boss" have the same value/],
    ['{name: ci, role: write, token: the-secret}', /must be one of: read, report, sync, admin/],
    ['{name: ci, role: read}', /needs token_file or token/],
  ])
    t.throws(read(list), { message });
});
