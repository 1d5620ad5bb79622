import { createHash } from 'node:crypto';
import { mkdirSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import test from 'ava';
import { describeTask, publicTasks, warnings } from '../../../dist/parts/tasks/catalog/describe.js';
import { scratch, writeFiles } from '../../support/scratch.js';
import { catalogOf } from './support/local.js';
import { modules, shellTask } from './support/modules.js';

const catalog = catalogOf(undefined, modules);
const names = (items) => items.map(({ name }) => name);

test('the list follows the modulepath and the naming rules, and hides private and broken tasks', (t) => {
  t.deepEqual(names(publicTasks(catalog)), ['bad::sound', 'extra', 'kit', 'kit::bare', 'kit::empty', 'kit::multi']);
  t.is(catalog.tasks.get('kit::hidden').name, 'kit::hidden');
});

test("a task has its metadata as written, and each file with its hash and puppetserver's path", async (t) => {
  const { metadata, files } = await describeTask(catalog.tasks.get('kit::multi'), 'production');
  t.deepEqual(metadata, JSON.parse(modules['site/kit/tasks/multi.json']));
  t.deepEqual(
    files.map(({ filename, uri }) => [filename, uri.path.replace('/puppet/v3/file_content/', '')]),
    [
      ['multi.rb', 'tasks/kit/multi.rb'],
      ['hidden.sh', 'tasks/kit/hidden.sh'],
      ['helper/files/a.txt', 'modules/helper/a.txt'],
      ['helper/files/sub/b.txt', 'modules/helper/sub/b.txt'],
      ['helper/files/z.txt', 'modules/helper/z.txt'],
      ['kit/tasks/init.sh', 'tasks/kit/init.sh'],
      ['helper/lib/puppet_x/help.rb', 'plugins/puppet_x/help.rb'],
      ['helper/scripts/prepare.sh', 'scripts/helper/prepare.sh'],
    ],
  );
  const sha256 = createHash('sha256').update('ü\n').digest('hex');
  t.like(files[3], { sha256, size_bytes: 3, uri: { params: { environment: 'production' } } });
});

test('each broken task says what is wrong with it', (t) => {
  for (const [name, kind, message] of [
    ['syntax', 'unparseable-metadata', /bad::syntax is broken: syntax.json cannot be read as JSON/],
    ['absent', 'invalid-file', /helper\/files\/none/],
    ['climbs', 'invalid-metadata', /neither "\.\."/],
    ['mount', 'invalid-metadata', /files, lib, scripts, tasks/],
    ['module', 'invalid-metadata', /"nowhere"/],
    ['slash', 'invalid-metadata', /must end in "\/"/],
    ['list', 'invalid-metadata', /files: .*array/],
    ['missing', 'missing-implementation', /none.sh/],
    ['alone', 'no-implementation', /alone.json/],
    ['twice', 'multiple-implementations', /twice.py and twice.sh/],
  ]) {
    t.throws(() => catalog.tasks.get(`bad::${name}`), { code: `puppet.tasks/${kind}`, message });
  }
});

test('metadata of any shape spoils no other task', (t) => {
  const shapes = [null, 1, [], { parameters: [] }, { parameters: { a: null } }, { files: ['demo/files/\0'] }];
  const files = shapes.map((shape, at) => ({
    ...shellTask(`t${at}`, ''),
    [`modules/demo/tasks/t${at}.json`]: JSON.stringify(shape),
  }));
  const { sound, broken } = catalogOf(t, Object.assign(shellTask('good', ''), ...files)).tasks.all();
  t.deepEqual([names(sound), broken.length], [['demo::good'], shapes.length]);
});

test('files saved with a BOM and CRLF read like clean ones', (t) => {
  const saved = Object.entries(modules).map(([path, text]) => [path, `\ufeff${text.replaceAll('\n', '\r\n')}`]);
  const windows = catalogOf(t, Object.fromEntries(saved));
  const written = (from) => from.tasks.all().sound.map((task) => [task.name, task.written]);
  t.deepEqual(written(windows), written(catalog));
  t.deepEqual(windows.plans.all().sound, catalog.plans.all().sound);
});

test("a branch's modulepath reaches only its own environment and the configured folders", (t) => {
  const outer = scratch(t);
  writeFiles(outer, { 'other/stolen/tasks/init.sh': '', 'base/shared/tasks/init.sh': '', 'env/own/a/tasks/b.sh': '' });
  symlinkSync('../other', join(outer, 'env/linked'));
  const strangers = ['../other', `${outer}/other`, `${outer}/*`, '$codedir/other', `${outer}/base/../other`];
  const conf = `modulepath = "${[...strangers, 'linked', '/code/production/own', '$basemodulepath'].join(':')}"`;
  const options = { root: join(outer, 'env'), basemodulepath: [join(outer, 'base')] };
  const fenced = catalogOf(t, { 'environment.conf': conf }, options);
  t.deepEqual(names(publicTasks(fenced)), ['a::b', 'shared']);
  t.deepEqual(fenced.ignored, strangers);
  t.regex(warnings(fenced, 'tasks')[0], /entry \.\.\/other is left out/);
});

test('links are followed inside the environment, and never out of it', (t) => {
  const outer = scratch(t);
  const root = join(outer, 'env');
  writeFiles(outer, { 'secret/key': '{"description": "secret"}', 'env/data/inside': 'x' });
  for (const [link, target] of Object.entries({
    'files/in': '../../../data/inside',
    'files/out': join(outer, 'secret/key'),
    'files/loop': '.',
    lib: join(outer, 'secret'),
    'tasks/stolen.sh': join(outer, 'secret/key'),
    'tasks/peek.json': join(outer, 'secret/key'),
  })) {
    mkdirSync(dirname(join(root, 'modules/demo', link)), { recursive: true });
    symlinkSync(target, join(root, 'modules/demo', link));
  }
  const files = {
    ...shellTask('all', '', { files: ['demo/files/'] }),
    ...shellTask('file', '', { files: ['demo/files/out'] }),
    ...shellTask('folder', '', { files: ['demo/lib/'] }),
    ...shellTask('peek', ''),
  };
  const { sound } = catalogOf(t, files, { root }).tasks.all();
  t.deepEqual(names(sound), ['demo::all', 'demo::peek']);
  t.deepEqual(names(sound[0].files), ['all.sh', 'demo/files/in']);
  t.deepEqual(sound[1].written, {});
});

test("a plan in Puppet's language gives its comment and its signature", (t) => {
  t.deepEqual(catalog.plans.get('kit'), {
    name: 'kit',
    description: 'Rolls out\na release',
    summary: 'Rolls out\na release',
    docstring: 'One machine at a time.',
    private: false,
    parameters: {
      targets: { type: 'TargetSpec', sensitive: false, description: 'Where to go,\nin order.\n\nA second paragraph.' },
      tag: { type: 'Pattern[/^[a,)]+$/]', sensitive: false, default_value: "'a,)'" },
      sizes: {
        type: 'Hash[String, Array[Integer]]',
        sensitive: false,
        default_value: "{ 'a' => [1, 4 / 2], 'b' => [6 / 3] }",
      },
      password: { type: 'Sensitive[String]', sensitive: true, default_value: 'Sensitive("x${pick($tag, "),")}")' },
      untyped: { type: 'Integer', sensitive: false, default_value: 'undef', description: 'Typed here only.' },
    },
  });
  t.like(catalog.plans.get('kit::steps::drain'), { description: 'Drains one.', summary: null, private: true });
});

test('a YAML plan gives its description and parameters', (t) => {
  t.deepEqual(catalog.plans.get('kit::simple'), {
    name: 'kit::simple',
    description: 'In YAML',
    summary: null,
    docstring: 'In YAML',
    private: false,
    parameters: {
      count: { type: 'Integer', sensitive: false, default_value: 2, description: 'How many' },
      force: { type: 'Boolean', sensitive: false, default_value: false },
      anything: { type: 'Any', sensitive: false },
    },
  });
});

test('a broken plan spoils no other', (t) => {
  const { sound, broken } = catalog.plans.all();
  t.deepEqual(names(sound), ['kit', 'kit::simple', 'kit::steps::drain']);
  t.deepEqual(
    broken.map(({ message }) => message.split(' ')[2]),
    ['bad::misnamed', 'bad::torn', 'bad::unclosed'],
  );
});
