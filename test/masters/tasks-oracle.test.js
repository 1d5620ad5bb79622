import { createHash } from 'node:crypto';
import { readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import test from 'ava';
import { describeTask } from '../../dist/parts/tasks/catalog/describe.js';
import { openCatalog } from '../../dist/parts/tasks/catalog/open.js';
import { compileType } from '../../dist/parts/tasks/language/types.js';
import { makeSite } from '../support/site.js';
import { modules } from '../parts/tasks/support/modules.js';
import { aliases, typeCases } from '../parts/tasks/support/type-cases.js';
import { runIsolated } from './support/puppet.js';

const debian = join(process.env.GITROOTS_TOOLS, 'task-modules');
const debianFiles = readdirSync(debian, { recursive: true, encoding: 'utf8' }).filter((path) =>
  /^\w+\/(metadata.json|(tasks|plans|types)\/.*\.\w+)$/.test(path),
);
const debianAliases = debianFiles
  .filter((path) => path.includes('/types/'))
  .flatMap((path) => /^type\s+([\w:]+)/m.exec(readFileSync(join(debian, path), 'utf8'))?.[1] ?? []);
const probes = [
  ...[null, true, 0, 22, 1024, 70000, -1, 2.5, [], ['a'], {}, { a: 'b' }, '', 'a', 'a\n', 'yes', 'NO', 'present'],
  ...['/etc/hosts', 'C:\\Windows', 'example.com', 'HTTPS://example.com/a', 'puppet:///modules/a/b', 's3://bucket/a'],
  ...['192.0.2.1', '192.0.2.0/24', '192.0.2.256', '::1', '2001:db8::/32', '00:1b:44:11:3a:b7', '0644', 'u=rw,go=r'],
  ...['10G', '5%', 'YQ==', 'ME======', 'a@example.com', 'nginx.service', 'local0', 'infinity', '1024:2048'],
];
const questions = [
  ...typeCases.map(([type, taken, refused]) => [type, [...taken, ...refused]]),
  // Our Float takes whole numbers too, on purpose.
  ...debianAliases.filter((alias) => alias !== 'Stdlib::Compat::Float').map((alias) => [alias, probes]),
];

const site = makeSite(undefined, { type: 'puppet' });
let catalog, puppet;

test.before(async () => {
  const aliasPath = (name) => `site/kit/types/${name.toLowerCase().split('::').slice(1).join('/')}.pp`;
  site.remote.commit('production', {
    ...modules,
    ...Object.fromEntries(debianFiles.map((path) => [`modules/${path}`, readFileSync(join(debian, path))])),
    ...Object.fromEntries(Object.entries(aliases).map(([name, text]) => [aliasPath(name), text])),
    // collectd's tasks need this module, which Debian lacks.
    'modules/python_task_helper/files/task_helper.py': '# Stands in for the helper.\n',
  });
  await site.sync();
  const engine = await site.engine();
  catalog = openCatalog(engine.config, 'production');
  await engine.close();

  const plans = ['init.pp', 'steps/drain.pp'].map((file) => join(site.dir, 'production/site/kit/plans', file));
  writeFileSync(site.path('questions.json'), JSON.stringify({ types: questions, plans }));
  const oracle = fileURLToPath(new URL('support/tasks-oracle.rb', import.meta.url));
  const env = { ...process.env, LC_ALL: 'C.UTF-8' };
  const answer = await runIsolated('/usr/bin/ruby', [oracle, site.dir, site.path('questions.json')], { env });
  if (answer.code !== 0) throw new Error(answer.stderr);
  puppet = JSON.parse(answer.stdout);
});

test("the catalog has the tasks that Puppet lists, Debian's among them", (t) => {
  const names = catalog.tasks.all().sound.map(({ name }) => name);
  t.deepEqual(names, puppet.listed.toSorted());
  for (const name of ['apache', 'collectd::getval', 'collectd::listval', 'postgresql::sql'])
    t.true(names.includes(name));
});

test("each task has Puppet's metadata and files, or is broken in the way that Puppet says", async (t) => {
  t.is(catalog.tasks.all().broken.length + puppet.listed.length, Object.keys(puppet.tasks).length);
  for (const [name, { metadata, files, error }] of Object.entries(puppet.tasks)) {
    if (error) {
      t.throws(() => catalog.tasks.get(name), { code: error.kind }, name);
      continue;
    }
    const ours = await describeTask(catalog.tasks.get(name), 'production');
    t.deepEqual(ours.metadata, metadata ?? {}, name);
    t.deepEqual(
      ours.files.map(({ filename, sha256 }) => [filename, sha256]),
      files.map((file) => [file.name, createHash('sha256').update(readFileSync(file.path)).digest('hex')]),
    );
  }
});

test("each type, and each alias in Debian's modules, takes the values that it takes in Puppet", (t) => {
  t.true(debianAliases.length > 100);
  for (const [at, [type, values]] of questions.entries()) {
    t.deepEqual(values.filter(compileType(type, catalog.aliasSource)), puppet.types[at], type);
  }
});

test('plans read as they do in puppet-strings', (t) => {
  t.deepEqual(Object.keys(puppet.plans).sort(), ['kit', 'kit::steps::drain']);
  for (const [name, expected] of Object.entries(puppet.plans)) {
    const { summary, docstring, parameters } = catalog.plans.get(name);
    const plain = Object.entries(parameters).map(([key, { sensitive: _sensitive, ...rest }]) => [key, rest]);
    t.deepEqual({ summary, docstring, parameters: Object.fromEntries(plain) }, expected);
  }
});
