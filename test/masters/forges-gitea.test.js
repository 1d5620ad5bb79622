import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chownSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import test from 'ava';
import { startDaemon } from '../support/daemon.js';
import { gitEnv } from '../support/remote.js';
import { freePort, scratch, until, writeFiles } from '../support/scratch.js';
import { makeSite } from '../support/site.js';
import { idleSaltMaster } from './support/impact.js';

const run = promisify(execFile);
const nobody = 65534;

let gitea, stopGitea;
test.before(async () => void (gitea = await startGitea()));
test.after.always(() => stopGitea?.());

/** A real Gitea with one user. It refuses to run as root. */
async function startGitea() {
  const home = scratch();
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  writeFiles(home, {
    'app.ini': `WORK_PATH = ${home}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = ${url}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
PATH = ${home}/gitea.db
[security]
INSTALL_LOCK = true
[webhook]
ALLOWED_HOST_LIST = loopback
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
`,
  });
  for (const path of [home, join(home, 'app.ini')]) chownSync(path, nobody, nobody);
  const program = join(process.env.GITROOTS_TOOLS, 'gitea/bin/gitea');
  const options = { cwd: home, uid: nobody, gid: nobody, env: { HOME: home, USER: 'nobody', PATH: '/usr/bin:/bin' } };
  const config = ['--config', join(home, 'app.ini')];
  const command = (words) => run(program, [...config, ...words.split(' ')], options);
  await command('migrate');
  await command(
    'admin user create --username ops --password a-password --email ops@example.com --must-change-password=false',
  );
  const newToken = async (name, scopes) =>
    (await command(`admin user generate-access-token --raw -u ops -t ${name} --scopes ${scopes}`)).stdout
      .trim()
      .split('\n')
      .at(-1);
  const [admin, token] = [await newToken('tests', 'all'), await newToken('gitroots', 'write:repository')];

  const server = spawn(program, [...config, 'web'], { ...options, stdio: 'ignore' });
  stopGitea = () => server.kill('SIGKILL') && once(server, 'exit');
  async function api(path, body) {
    const headers = { authorization: `token ${admin}`, 'content-type': 'application/json' };
    const answer = await fetch(`${url}/api/v1${path}`, {
      headers,
      ...(body && { method: 'POST', body: JSON.stringify(body) }),
    });
    if (!answer.ok) throw new Error(`${path}: ${answer.status} ${await answer.text()}`);
    return answer.json();
  }
  await until(() => api('/version'), 'Gitea to start', 180);
  return { url, api, token, newToken, pushUrl: (name) => `http://ops:${admin}@127.0.0.1:${port}/ops/${name}.git` };
}

test('a real Gitea delivers pushes and deletions, and shows whether each commit went live', async (t) => {
  await gitea.api('/user/repos', { name: 'salt', private: true, default_branch: 'main' });
  const site = makeSite(t, {
    target: {
      sources: [{ remote: `${gitea.url}/ops/salt.git` }],
      validate: [['sh', '-c', '! cat broken 2>/dev/null']],
    },
    top: {
      credentials: [{ url: gitea.url, user: 'ops', token: gitea.token }],
      report: { name: 'master1', commit_status: { forge: 'gitea', url: gitea.url, token: gitea.token } },
    },
  });
  const clone = site.remote;
  const push = (refspec) =>
    run('git', ['push', gitea.pushUrl('salt'), refspec], { cwd: clone.path, env: { ...process.env, ...gitEnv } });
  const statusOf = (commit) =>
    until(async () => (await gitea.api(`/repos/ops/salt/commits/${commit}/status`)).statuses?.[0]);
  const addHook = (content_type, branch_filter) =>
    gitea.api('/repos/ops/salt/hooks', {
      type: 'gitea',
      active: true,
      events: ['push', 'delete'],
      branch_filter,
      config: { url: `${daemon.url}/webhook`, secret: daemon.secret, content_type },
    });

  clone.commit('main', { 'states/a.sls': 'one' });
  await push('main');
  const daemon = await startDaemon(t, site);
  t.is(site.read('base/states/a.sls'), 'one');
  // With no schedule, only these hooks can tell the daemon.
  await addHook('json', 'main');
  await addHook('form', 'feature/*');

  const good = clone.commit('main', { 'states/a.sls': 'two' });
  await push('main');
  t.like(await statusOf(good), {
    status: 'success',
    context: 'gitroots/master1/salt/base',
    description: 'Live in base',
  });
  t.is(site.read('base/states/a.sls'), 'two');

  const branch = clone.commit('feature/a+b', { 'states/a.sls': 'branch' }, { from: good });
  await push('feature/a+b');
  t.like(await statusOf(branch), { status: 'success', description: 'Live in feature_a+b' });
  t.is(site.read('feature_a+b/states/a.sls'), 'branch');
  await push(':feature/a+b');
  await until(() => site.environments().join() === 'base');

  const bad = clone.commit('main', { 'states/a.sls': 'three', broken: 'a.sls is not valid' });
  await push('main');
  const failure = await statusOf(bad);
  t.is(failure.status, 'failure');
  t.regex(failure.description, /^Not live: .*a.sls is not valid/);
  t.is(site.read('base/states/a.sls'), 'two');
  t.false(daemon.stderr().includes(gitea.token));
});

test('a real Gitea holds a commit that is pending or red, and lets it go live when it is green', async (t) => {
  await gitea.api('/user/repos', { name: 'gated', private: true, default_branch: 'main' });
  const token = await gitea.newToken('reader', 'read:repository');
  const site = makeSite(t, {
    target: { sources: [{ remote: `${gitea.url}/ops/gated.git` }], wait_for_ci: true },
    top: {
      credentials: [{ url: gitea.url, user: 'ops', token }],
      report: { commit_status: { forge: 'gitea', url: gitea.url, token, post: false } },
      api: { token: 'token-of-an-admin', tokens: [{ name: 'ci', role: 'sync', token: 'token-of-the-ci' }] },
    },
  });
  async function push(text) {
    const commit = site.remote.commit('main', { 'states/a.sls': text });
    await run('git', ['push', gitea.pushUrl('gated'), 'main'], {
      cwd: site.remote.path,
      env: { ...process.env, ...gitEnv },
    });
    return commit;
  }
  const setStatus = (commit, state, context = 'tests') =>
    gitea.api(`/repos/ops/gated/statuses/${commit}`, { state, context, target_url: 'https://ci.example.com/7' });
  const heldFor = (pattern) =>
    until(async () => {
      const [base] = (await daemon.get('/status')).body.environments;
      return base.state === 'held' && pattern.test(base.message) && base;
    });
  const isLive = (text) => until(() => site.read('base/states/a.sls') === text);
  const addHook = (event) =>
    gitea.api('/repos/ops/gated/hooks', {
      type: 'gitea',
      active: true,
      events: [event],
      config: { url: `${daemon.url}/webhook`, secret: daemon.secret, content_type: 'json' },
    });

  await push('one');
  const daemon = await startDaemon(t, site);
  await addHook('push');

  // No hook tells of statuses yet, so the daemon has to ask by itself.
  const two = await push('two');
  t.like(await heldFor(/No CI has run/), { waiting: two, url: `${gitea.url}/ops/gated/commit/${two}` });
  await setStatus(two, 'pending');
  t.like(await heldFor(/has not finished: tests/), { code: 'waiting_for_ci', url: 'https://ci.example.com/7' });

  await addHook('status');
  await setStatus(two, 'failure');
  t.like(await heldFor(/has failed: tests/), { code: 'ci_failed', waiting: two });
  await until(async () => /A CI run has ended/.test((await daemon.get('/status')).text));
  const page = (await daemon.get('/', { headers: { accept: 'text/html' } })).text;
  t.true(page.includes(`The CI of ${two.slice(0, 12)} in gated has failed: tests.`));
  t.true(page.includes('href="https://ci.example.com/7"'));
  t.is(site.read('base/states/a.sls'), 'one');
  await setStatus(two, 'failure', 'gitroots/master2/salt/base');
  await setStatus(two, 'success');
  await isLive('two');

  // A page holds 50 statuses, and whichever way they are sorted, one of the red ones is not on the first.
  const three = await push('three');
  await setStatus(three, 'failure', 'a');
  for (let job = 0; job < 50; job++) await setStatus(three, 'success', `job ${job}`);
  await setStatus(three, 'failure', 'z');
  await heldFor(/has failed: (a, z|z, a)\./);
  t.is((await daemon.post('/sync?skip_ci=true', undefined, { token: 'token-of-the-ci' })).status, 403);
  const skipped = await site.cli('sync', '--server', daemon.url, '--branch', 'main', '--skip-ci', '--strict');
  t.like(skipped, { code: 0, stderr: `warning: salt/base: CI is skipped for ${three.slice(0, 12)} in gated.\n` });
  t.is(site.read('base/states/a.sls'), 'three');
  t.like((await daemon.get('/audit')).body, [{ details: '--skip-ci --branch main' }, { refused: 'forbidden' }]);
  t.notRegex(daemon.stderr(), /Commit status not set/);
});

test("a real Gitea shows one comment on a pull request's impact, which each push rewrites", async (t) => {
  await gitea.api('/user/repos', { name: 'impact', private: true, default_branch: 'main' });
  const site = makeSite(t, {
    target: ({ path }) => ({
      ...idleSaltMaster(path('salt'), { web1: {}, db1: {} }),
      sources: [{ remote: `${gitea.url}/ops/impact.git` }],
      impact: { comment: 'counts' },
    }),
    top: {
      credentials: [{ url: gitea.url, user: 'ops', token: gitea.token }],
      report: {
        commit_status: {
          forge: 'gitea',
          url: gitea.url,
          post: false,
          token: await gitea.newToken('comments', 'read:repository,write:issue'),
        },
      },
    },
  });
  async function push(branch, files, from) {
    const commit = site.remote.commit(branch, files, { from });
    await run('git', ['push', gitea.pushUrl('impact'), branch], {
      cwd: site.remote.path,
      env: { ...process.env, ...gitEnv },
    });
    return commit;
  }
  const first = await push('main', {
    'states/top.sls': "base: {'web*': [web]}",
    'states/web.sls': 'nginx: pkg.installed\n',
    'pillar/top.sls': "base: {'*': [all]}",
    'pillar/all.sls': 'password: correct-horse-battery',
  });
  await push('topic', { 'states/web.sls': "set {{ pillar['password'] }}: cmd.run\n" }, first);
  const daemon = await startDaemon(t, site);
  // The pull request comes after the push, so only a resync can find it.
  const { number } = await until(() =>
    gitea.api('/repos/ops/impact/pulls', { title: 'Topic', head: 'topic', base: 'main' }),
  );
  const commentOn = (pattern) =>
    until(
      async () => {
        const all = await gitea.api(`/repos/ops/impact/issues/${number}/comments`);
        return all.some(({ body }) => pattern.test(body)) && all;
      },
      'the comment',
      180,
    );
  await daemon.post('/sync?wait=true');
  const [comment] = await commentOn(/2 nodes: 1 changed, 1 unchanged/);
  t.true(comment.body.includes('| `cmd.run` | 1 | 0 | 0 | 1 |\n| `pkg.installed` | 0 | 0 | 1 | 1 |'));
  t.notRegex(comment.body, /nginx|behind/);

  await push('main', { README: 'Later.' });
  await daemon.post('/sync?wait=true');
  site.configure({ impact: { comment: 'titles' } });
  daemon.signal('SIGHUP');
  await daemon.logged(/reloaded/);
  const commit = await push('topic', { README: 'More.' });
  await daemon.webhook('topic', `${gitea.url}/ops/impact.git`);
  const all = await commentOn(new RegExp(commit.slice(0, 12)));
  t.deepEqual(
    all.map(({ id }) => id),
    [comment.id],
  );
  t.regex(all[0].body, /1 commit behind `base`.*`cmd\.run\[set \*\*\*\]` \| added/s);
  t.notRegex(all[0].body + daemon.stderr(), /horse|No impact comment/);
});
