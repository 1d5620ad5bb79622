import { existsSync, readFileSync } from 'node:fs';
import test from 'ava';
import { startPart } from '../../../dist/parts/tasks/part.js';
import { startDaemon } from '../../support/daemon.js';
import { makeSite } from '../../support/site.js';
import { localSsh } from './support/local.js';
import { modules, shellTask } from './support/modules.js';

const run = { token: 'token-for-runs', environments: ['production'], targets: ['web*', 'down'] };
const site = makeSite(undefined, { type: 'puppet', top: ({ root }) => ({ tasks: { ssh: localSsh(root), run } }) });
let daemon;

test.before(async () => {
  site.remote.commit('production', {
    ...modules,
    ...shellTask('echo', 'cat', { parameters: { word: { type: 'String', sensitive: true } } }),
  });
  site.remote.branch('feature');
  daemon = await startDaemon(undefined, site);
});
test.after.always(() => daemon?.stop());

const get = async (path) => (await daemon.get(path)).body;
const post = (body, token = run.token) => daemon.post('/tasks/demo/echo/run', body, { token });
const request = { environment: 'production', targets: ['web1'], parameters: { word: 'hunter2' } };

test("the catalog is served in bolt-server's JSON", async (t) => {
  t.like(await get('/tasks?environment=production'), [{ name: 'bad::sound' }, { name: 'demo::echo' }]);
  t.like(await get('/tasks/kit/init?environment=production'), { name: 'kit', files: [{ filename: 'init.sh' }] });
  const plans = ['kit', 'kit::simple', 'kit::steps::drain'];
  t.deepEqual(
    await get('/plans?environment=production'),
    plans.map((name) => ({ name })),
  );
  const whole = await get('/plans?environment=production&metadata=true');
  t.deepEqual(Object.keys(whole), plans);
  t.deepEqual(await get('/plans/kit/init?environment=production'), whole.kit);
  t.deepEqual(await get('/plans/kit/steps::drain?environment=production'), whole['kit::steps::drain']);
});

test('the catalog needs the API token', async (t) => {
  for (const path of ['/tasks', '/tasks/kit/init', '/plans', '/plans/kit/init']) {
    t.is((await daemon.get(`${path}?environment=production`, { token: run.token })).status, 401);
  }
});

test("what is missing or unknown gets bolt-server's error", async (t) => {
  for (const [path, status, msg] of [
    ['/tasks', 400, "'environment' is a required argument"],
    ['/plans?environment=none', 400, "environment: 'none' does not exist"],
    ['/tasks?environment=../environments/production', 400, "environment: '../environments/production' does not exist"],
    ['/tasks/kit/none?environment=production', 404, "Could not find a task named 'kit::none'"],
    ['/plans/none/init?environment=production', 404, "Could not find a plan named 'none'"],
  ]) {
    t.like(await daemon.get(path), { status, body: { kind: 'bolt-server/request-error', msg, details: {} } });
  }
  const broken = await daemon.get('/tasks/bad/syntax?environment=production');
  t.like(broken, { status: 500, body: { kind: 'puppet.tasks/unparseable-metadata' } });
});

test('the first request after a switch is right, whichever process switched', async (t) => {
  const description = async () => (await get('/tasks/demo/echo?environment=feature')).metadata?.description;
  t.is(await description(), undefined);
  for (const version of ['one', 'two']) {
    site.remote.commit('feature', shellTask('echo', 'cat', { description: version }));
    await site.sync();
    t.is(await description(), version);
  }
  site.remote.remove('feature');
  await site.sync();
  t.is((await daemon.get('/tasks?environment=feature')).status, 400);
});

test.serial('a run that is not allowed or not well formed makes no connection', async (t) => {
  t.is((await post(request, daemon.token)).status, 401);
  for (const { change, status, text } of [
    { change: { environment: 'feature' }, status: 403, text: /tasks.run.environments/ },
    { change: { targets: ['web1', 'db1'] }, status: 403, text: /tasks.run.targets.*db1/ },
    { change: { targets: 'web1,db1' }, status: 403, text: /tasks.run.targets.*db1/ },
    { change: { targets: ['web -v'] }, status: 400, text: /must be \[user@\]host/ },
    { change: { targets: [] }, status: 400, text: /at least one/ },
    { change: { parameters: {} }, status: 400, text: /word.* is missing/ },
    { change: { noop: true }, status: 400, text: /does not support noop/ },
  ]) {
    const answer = await post({ ...request, ...change });
    t.is(answer.status, status);
    t.regex(answer.text, text);
  }
  t.false(existsSync(site.path('calls')));
});

test('a run answers with the result set, and logs no value', async (t) => {
  t.like(await post({ ...request, targets: ['web1', 'down'] }), {
    status: 200,
    body: {
      target_count: 2,
      items: [
        { target: 'web1', action: 'task', object: 'demo::echo', status: 'success', value: { word: 'hunter2' } },
        { target: 'down', status: 'failure' },
      ],
    },
  });
  t.like(await daemon.logged(/^task ended/, 2), { task: 'demo::echo', environment: 'production' });
  t.notRegex(daemon.stderr() + readFileSync(site.path('calls'), 'utf8'), /hunter2/);
});

test('the run route is off until it has a token of its own, environments and targets', async (t) => {
  const { config } = await site.engine();
  const start = (keys) => {
    const engine = { config: { ...config, tasks: { ...config.tasks, run: { ...config.tasks.run, ...keys } } } };
    return startPart({ engine, mode: 'daemon' }).routes.find(({ method }) => method === 'POST');
  };
  for (const key of ['token', 'environments', 'targets']) {
    const check = () => start({ [key]: [] }).auth.check({ authorization: `Bearer ${run.token}` });
    t.throws(check, { code: 'not_configured', message: new RegExp(`tasks.run.${key}`) });
  }
  t.throws(() => start({ token: [daemon.token] }), { code: 'token_shared' });
});

test("the status page gets each task's parameters, but no sensitive default", async (t) => {
  const part = startPart({ engine: await site.engine(), mode: 'daemon' });
  const [tasks, faults] = await part.environmentTables('puppet', 'production');
  t.deepEqual(
    tasks.rows.slice(-3).map((row) => row.map((cell) => cell.text ?? cell)),
    [
      ['kit::multi', '', '', '', 'Says <b>hello</b>'],
      ['kit::multi', 'name', 'String[1]', '', 'Who'],
      ['kit::multi', 'key', 'String', '(sensitive)', ''],
    ],
  );
  t.regex(faults.rows[0][0].text, /bad::absent is broken/);
  t.deepEqual(await part.environmentTables('puppet', 'none'), []);
});
