import { existsSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import test from 'ava';
import { startDaemon } from '../support/daemon.js';
import { until } from '../support/scratch.js';
import { makeSite } from '../support/site.js';

function siteWithCommit(t, options) {
  const site = makeSite(t, options);
  site.remote.commit('main', { 'states/top.sls': 'from git' });
  return site;
}

test('a start catches up with pushes and hand edits, and the watcher then mends links and the config file', async (t) => {
  const site = siteWithCommit(t);
  await site.sync();
  writeFileSync(join(site.dir, 'base/states/top.sls'), 'by hand');
  site.remote.commit('dev', { 'states/dev.sls': '' });
  const daemon = await startDaemon(t, site);
  t.deepEqual(site.environments(), ['base', 'dev']);
  await daemon.logged(/top\.sls was modified by hand.*It is repaired/);
  t.is(site.read('base/states/top.sls'), 'from git');

  const roots = readFileSync(site.path('roots.conf'), 'utf8');
  writeFileSync(site.path('roots.conf'), 'file_roots: {}');
  await until(() => readFileSync(site.path('roots.conf'), 'utf8') === roots);
  rmSync(join(site.dir, 'dev'));
  await until(() => existsSync(join(site.dir, 'dev/states/dev.sls')));
  for (const lose of [
    () => renameSync(site.dir, site.path('moved')),
    () => rmSync(join(site.dir, '.gitroots'), { recursive: true }),
    () => rmSync(site.dir, { recursive: true }),
  ]) {
    // Or it might mend a folder quicker than the test can empty it.
    daemon.signal('SIGSTOP');
    try {
      lose();
    } finally {
      daemon.signal('SIGCONT');
    }
    await until(() => site.read('base/states/top.sls') === 'from git' && site.read('dev/states/dev.sls') === '');
  }
  t.regex((await daemon.get('/metrics')).text, /^gitroots_drift_total\{target="salt",repaired="true"\} [1-9]/m);
  t.is(await daemon.stop(), 0);
});

test('the schedule deploys what no webhook told of, and the sweep mends what the watcher cannot see', async (t) => {
  const site = siteWithCommit(t, { top: { schedule: '* * * * * *', sweep: '* * * * * *' } });
  const daemon = await startDaemon(t, site);
  site.remote.commit('main', { 'states/top.sls': 'unannounced' });
  await daemon.logged(/^base updated/);
  writeFileSync(join(site.dir, 'base/states/top.sls'), 'by hand');
  await daemon.logged(/top\.sls was modified by hand.*It is repaired/);
  t.is(site.read('base/states/top.sls'), 'unannounced');
  t.is(await daemon.stop('SIGINT'), 0);
});

test('during a long check webhooks share it, and SIGTERM answers those who wait, ends its commands and exits 0', async (t) => {
  const site = siteWithCommit(t, {
    target: ({ path }) => ({ validate: [['sh', '-c', 'echo $$ > "$0"; exec sleep 600', path('pid')]] }),
  });
  const daemon = await startDaemon(t, site, { synced: false });
  const pid = await until(() => Number(readFileSync(site.path('pid'), 'utf8')));
  t.like(await daemon.get('/readyz'), { status: 503, body: { message: 'The start-up sync has not ended.' } });
  const waiting = daemon.post('/sync?wait=true');
  const headers = { 'x-gitlab-token': daemon.secret, 'x-gitlab-event': 'Push Hook' };
  const push = () => daemon.post('/webhook', { ref: 'refs/heads/main' }, { headers });
  const answers = await Promise.all(Array.from({ length: 50 }, push));
  const { id } = answers[0].body;
  t.deepEqual(new Set(answers.map(({ status }) => status)), new Set([202]));
  t.is((await daemon.get(`/runs/${id}`)).status, 202);

  t.is(Number(readFileSync(site.path('pid'), 'utf8')), pid, 'the same commit is not checked again');

  t.is(await daemon.stop(), 0);
  t.like(await waiting, { status: 500, body: { ok: false } });
  t.is(daemon.logs().at(-1).msg, 'stopped');
  t.deepEqual(site.environments(), []);
  await until(() => !existsSync(`/proc/${pid}/cwd`));
});

test('a taken port stops the start before anything is deployed, with the cause', async (t) => {
  const rival = createServer().listen(0, '127.0.0.1');
  t.teardown(() => rival.close());
  await until(() => rival.listening);
  const site = siteWithCommit(t, { top: { listen: rival.address().port } });
  const { code, stderr } = await site.cli('serve');
  t.is(code, 1);
  t.regex(stderr, /address already in use.*Is gitroots running already/);
  t.deepEqual(site.environments(), []);
});
