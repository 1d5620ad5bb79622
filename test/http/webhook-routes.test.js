import { once } from 'node:events';
import { existsSync, writeFileSync } from 'node:fs';
import { Agent, request } from 'node:http';
import { json } from 'node:stream/consumers';
import test from 'ava';
import pLimit from 'p-limit';
import { startDaemon } from '../support/daemon.js';
import { until } from '../support/scratch.js';
import { makeSite } from '../support/site.js';

const push = (branch, more) => ({ ref: `refs/heads/${branch}`, ...more });
const fromGitlab = (secret, event = 'Push Hook') => ({
  token: null,
  headers: { 'x-gitlab-event': event, ...(secret && { 'x-gitlab-token': secret }) },
});

test.serial('a webhook is refused for what is wrong with it, and secrets are replaced without a restart', async (t) => {
  const site = makeSite(t, { top: { webhook: { secret_file: ['old.secret'] } } });
  writeFileSync(site.path('old.secret'), '\ufeffold-secret\r\n');
  site.remote.commit('main', { 'states/a.sls': 'one' });
  const daemon = await startDaemon(t, site);
  const statusOf = async (secret, body = push('main'), event = 'Push Hook') =>
    (await daemon.post('/webhook', body, fromGitlab(secret, event))).status;

  site.remote.commit('main', { 'states/a.sls': 'two' });
  t.is(await statusOf('wrong'), 401);
  t.is(await statusOf(undefined), 401);
  t.is(await statusOf('old-secret', '{"ref":'), 400);
  t.is(await statusOf('old-secret', Buffer.alloc(25 * 2 ** 20 + 1, ' ')), 413);
  t.is(await statusOf('old-secret', {}, 'Issue Hook'), 200);
  t.is(await statusOf('old-secret', { object_attributes: { status: 'success', ref: 'main' } }, 'Pipeline Hook'), 200);
  t.is(site.read('base/states/a.sls'), 'one');

  // The payload's commit is never looked at.
  const { body } = await daemon.post('/webhook', push('main', { after: '0'.repeat(40) }), fromGitlab('old-secret'));
  t.like(await daemon.run(body.id), { ok: true, triggers: ['webhook'] });
  t.is(site.read('base/states/a.sls'), 'two');

  writeFileSync(site.path('new.secret'), 'new-secret');
  site.configure({}, { webhook: { secret_file: ['old.secret', 'new.secret'] } });
  await until(async () => (await statusOf('new-secret')) === 202);
  t.is(await statusOf('old-secret'), 202);

  writeFileSync(site.path('new.secret'), '# a comment would be a secret too\nnew-secret');
  await daemon.logged(/must hold one secret on one line/);
  t.is(await statusOf('new-secret'), 202);

  site.configure({}, { webhook: {} });
  await until(async () => (await statusOf('old-secret')) === 403);
  t.regex((await daemon.post('/api/v1/r10k/environment', push('main'))).body.message, /webhook\.secret_file/);
  t.notRegex(daemon.stderr(), /(old|new)-secret/);
});

test.serial('1,000 webhooks, 50 at a time, during a long sync all get 202, and merge into few runs', async (t) => {
  const site = makeSite(t);
  site.remote.commit('main', { 'states/a.sls': 'one' });
  const [entered, gate] = [site.path('entered'), site.path('gate')];
  site.configure({ validate: [['sh', '-c', ': >"$0"; until [ -e "$1" ]; do sleep 0.1; done', entered, gate]] });
  const daemon = await startDaemon(t, site, { synced: false });
  await until(() => existsSync(entered));
  site.remote.commit('main', { 'states/a.sls': 'two' });
  site.remote.branch('b999');

  // Far lighter than fetch.
  const agent = new Agent({ keepAlive: true });
  t.teardown(() => agent.destroy());
  const options = { agent, method: 'POST', headers: fromGitlab(daemon.secret).headers };
  const answers = await pLimit(50).map(Array(1000).keys(), async (n) => {
    const sent = request(`${daemon.url}/webhook`, options).end(JSON.stringify(push(n === 0 ? 'main' : `b${n}`)));
    const [answer] = await once(sent, 'response');
    return { status: answer.statusCode, body: await json(answer) };
  });
  t.deepEqual(new Set(answers.map(({ status }) => status)), new Set([202]));
  t.deepEqual(site.environments(), []);
  const runs = new Set(answers.map(({ body }) => body.id));
  t.true(runs.size < 250, `${runs.size} runs`);

  writeFileSync(gate, '');
  for (const { body } of [answers[0], answers[999]]) t.true((await daemon.run(body.id)).ok);
  t.deepEqual(site.environments(), ['b999', 'base']);
  t.is(site.read('base/states/a.sls'), 'two');
});

test.serial("webhook-go's routes deploy environments and modules for whoever has the password", async (t) => {
  const site = makeSite(t, { type: 'puppet' });
  const module = site.addRemote('puppet-ntp');
  module.commit('main', { version: '1' });
  site.remote.commit('production', { Puppetfile: `mod 'ntp', git: '${module.path}', branch: 'main'\n` });
  const daemon = await startDaemon(t, site);
  const send = (route, payload, password = daemon.secret, event = 'Push Hook') => {
    const headers = { 'x-gitlab-event': event, authorization: `Basic ${btoa(`puppet:${password}`)}` };
    return daemon.post(`/api/v1/r10k/${route}`, payload, { headers });
  };
  const deploy = async (...args) => t.true((await daemon.run((await send(...args)).body.id)).ok);
  const about = (remote) => ({ project: { git_http_url: `file://${remote.path}` } });
  const version = () => site.read('production/modules/ntp/version');

  t.like(await daemon.get('/health', { token: null }), { status: 200, body: { message: 'running' } });
  for (const route of ['environment', 'module']) {
    t.is((await send(route, push('production'), 'wrong')).status, 401);
    t.is((await daemon.post(`/api/v1/r10k/${route}`, push('production'), fromGitlab())).status, 401);
  }

  site.remote.branch('dev');
  await deploy('environment?no_mods=true', push('dev', about(site.remote)));
  site.remote.branch('tested');
  await deploy('environment', { object_attributes: { status: 'success', ref: 'tested' } }, undefined, 'Pipeline Hook');
  t.deepEqual(site.environments(), ['dev', 'production', 'tested']);

  module.commit('main', { version: '2' });
  await deploy('module?branch_only=true', push('main', about(module)));
  t.is(version(), '2');
  module.commit('main', { version: '2.1' });
  await deploy('module', push('other', about(module)));
  t.is(version(), '2.1');
  module.commit('main', { version: '3' });
  await deploy('module?module_name=ntp', push('main', about(site.remote)));
  t.is(version(), '3');
  t.is(daemon.logs().filter(({ msg }) => /own jobs are stopped/.test(msg)).length, 1);
});
