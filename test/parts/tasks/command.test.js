import test from 'ava';
import { loadConfig } from '../../../dist/config/load.js';
import { openCatalog } from '../../../dist/parts/tasks/catalog/open.js';
import { writeFiles } from '../../support/scratch.js';
import { gitroots, makeSite } from '../../support/site.js';
import { localSsh } from './support/local.js';
import { modules, shellTask } from './support/modules.js';

const site = makeSite(undefined, { type: 'puppet', top: ({ root }) => ({ tasks: { ssh: localSsh(root) } }) });

test.before(async () => {
  site.remote.commit('production', { ...modules, ...shellTask('echo', 'cat', { supports_noop: true }) });
  await site.sync();
});
test.after.always(async () => (await site.engine()).close());

test('list prints the tasks, and warns of broken ones', async (t) => {
  const { code, stdout, stderr } = await site.cli('task', 'list');
  t.is(code, 0);
  t.regex(stdout, /^kit::multi +Says <b>hello<\/b>$/m);
  t.regex(stderr, /^warning: The task bad::syntax is broken/m);
});

test('show prints the parameters of a task, or a plan as JSON', async (t) => {
  t.regex((await site.cli('task', 'show', 'kit::multi')).stdout, /^name +String\[1\] +Who$/m);
  t.is(JSON.parse((await site.cli('task', 'show', 'kit::simple', '--plan', '--json')).stdout).description, 'In YAML');
});

test('run prints the result set and its progress, and exits 1 if a target failed', async (t) => {
  const args = ['task', 'run', 'demo::echo', '--targets', 'a,down', '--noop', '--params', '-', 'n=1'];
  const { code, stdout, stderr } = await gitroots(['--config', site.file, ...args], { input: '\ufeff{"word": "hi"}' });
  t.is(code, 1);
  const { items } = JSON.parse(stdout);
  t.deepEqual(items[0].value, { word: 'hi', n: 1, _task: 'demo::echo', _noop: true });
  t.is(items[1].status, 'failure');
  t.regex(stderr, /^\[\d\/2\] down: failure$/m);
  t.like((await site.engine()).audit.read(), [{ action: 'task', details: 'demo::echo --noop --targets a,down' }]);
});

test('an unknown task is bad usage, with the way out', async (t) => {
  const { code, stderr } = await site.cli('task', 'run', 'demo::none', '--targets', 'a');
  t.is(code, 2);
  t.regex(stderr, /Could not find a task named 'demo::none'. Run "gitroots task list --environment production"/);
});

test('an environment that two targets have needs its target named', (t) => {
  const config = loadConfig(site.file);
  config.targets.second = config.targets.puppet;
  t.throws(() => openCatalog(config, 'production'), { code: 'ambiguous_environment' });
  t.is(openCatalog(config, 'production', 'second').tasks.get('kit').name, 'kit');
  t.throws(() => openCatalog(config, 'production', 'third'), { code: 'unknown_target' });
});

test('a task that is added to the basemodulepath shows at once', (t) => {
  const config = loadConfig(site.file);
  config.tasks.basemodulepath = [site.path('base')];
  t.throws(() => openCatalog(config, 'production').tasks.get('late'), { code: 'unknown_task' });
  writeFiles(site.root, { 'base/late/tasks/init.sh': '' });
  t.is(openCatalog(config, 'production').tasks.get('late').name, 'late');
});
