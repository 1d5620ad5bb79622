// Holds the cases of the quick tests to the real r10k and Puppet, so that they cannot encode a misunderstanding.
import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import test from 'ava';
import { importR10k } from '../../dist/targets/puppet/import/index.js';
import { readTree, scratch, writeFiles } from '../support/scratch.js';
import { makeSite } from '../support/site.js';
import * as dependencies from '../targets/puppet/dependency-cases.js';
import { readable, unreadable } from '../targets/puppet/environment-conf-cases.js';
import { mistakes, readings } from '../targets/puppet/puppetfile-cases.js';
import { refCases } from '../targets/puppet/ref-cases.js';
import { debianModules, runIsolated } from './support/puppet.js';

const r10k5 = ['-I', join(process.env.GITROOTS_TOOLS, 'r10k5')];

const ruby = async (...args) => {
  const { code, stdout, stderr } = await runIsolated('ruby', args, { env: { ...process.env, LC_ALL: 'C.UTF-8' } });
  if (code !== 0) throw new Error(stderr);
  return JSON.parse(stdout);
};

test('r10k reads and refuses the same Puppetfiles', async (t) => {
  const root = scratch(t);
  const cases = Object.entries({ ...readings, ...mistakes });
  writeFiles(root, Object.fromEntries(cases.map(([, [text]], index) => [index, text])));
  const script = fileURLToPath(new URL('support/r10k-reading.rb', import.meta.url));
  const results = await ruby(...r10k5, script, ...cases.map((_, index) => join(root, String(index))));
  for (const [index, [title, [, expected]]] of cases.entries())
    t.deepEqual(results[index], title in readings ? expected : null, title);
});

/** Deploys the site's remote with r10k 5, and with the config that is imported from r10k's. Gives both trees. */
async function deployBoth(t, site, source, ownKeys = {}) {
  const basedir = site.path('r10k/environments');
  const sources = { control: { remote: site.remote.path, basedir, ...source } };
  const settings = JSON.stringify({ cachedir: site.path('r10k/cache'), git: { default_ref: 'next' }, sources });
  writeFiles(site.root, { 'r10k.yaml': settings });
  const main = 'abort R10K::VERSION if R10K::VERSION < "5"; R10K::CLI.command.run(ARGV)';
  const command = ['deploy', 'environment', '--modules', '--config', site.path('r10k.yaml')];
  const { code, stderr } = await runIsolated('ruby', [...r10k5, '-rr10k/cli', '-e', main, '--', ...command]);
  t.is(code, 0, stderr);

  site.configure({ ...importR10k(settings, 'r10k.yaml').config.targets.puppet, dir: site.dir, ...ownKeys });
  t.deepEqual((await site.sync()).errors, []);
  const isOwn = (path) => /(^|\/)\.git\/|^\.r10k-deploy\.json$|^environment\.conf$/.test(path);
  const filesOf = (folder) => Object.fromEntries(Object.entries(readTree(folder)).filter(([path]) => !isOwn(path)));
  const treesOf = (dir, names) => Object.fromEntries(names.map((name) => [name, filesOf(join(dir, name))]));
  return [treesOf(site.dir, site.environments()), treesOf(basedir, readdirSync(basedir))];
}

test('r10k 5 picks the same ref for each module', async (t) => {
  const site = makeSite(t, { type: 'puppet' });
  const { lines, expected } = refCases(site);
  site.remote.commit('production', { Puppetfile: lines.join('\n') });
  const [ours, theirs] = await deployBoth(t, site, {});
  t.deepEqual(ours, theirs);
  for (const [name, content] of Object.entries(expected)) t.is(theirs.production[`modules/${name}/v`], content, name);
});

for (const [source, names] of [
  [{ strip_component: 'env/', prefix: true }, ['control_a', 'control_b_c', 'control_my_env_d', 'control_production']],
  [{ strip_component: 'env/', invalid_branches: 'error' }, ['a', 'production']],
  [{ strip_component: String.raw`/\Amy\/|env\//` }, ['a', 'b_c', 'd', 'production']],
])
  test(`r10k 5 names the environments alike with ${JSON.stringify(source)}`, async (t) => {
    const site = makeSite(t, { type: 'puppet' });
    for (const branch of ['production', 'env/a', 'env/b-c', 'my/env/d']) site.remote.commit(branch, { branch });
    const [ours, theirs] = await deployBoth(t, site, source);
    t.deepEqual(ours, theirs);
    t.deepEqual(Object.keys(ours), names);
  });

test('r10k 5 makes the same of a Puppetfile that needs Ruby', async (t) => {
  const site = makeSite(t, { type: 'puppet' });
  const module = site.addRemote('module');
  for (const branch of ['main', 'next', 'production', 'fix/it']) module.commit(branch, { v: branch });
  site.remote.commit('production', {
    'modules.yaml': 'listed: { ref: main }',
    'more/Puppetfile': "own 'included', branch: :control_branch",
    Puppetfile: `require 'yaml'
      BASE = ENV.fetch('NO_SUCH_VARIABLE', '${site.root}')
      def own(name, **options)
        mod name, { git: "#{BASE}/module.git" }.merge(options)
      end
      puts 'Reading the Puppetfile'
      %w[a b].each { |name| own name }
      own 'never' if ENV['NO_SUCH_VARIABLE']
      here = File.dirname(__FILE__)
      own "in_#{File.basename(here)}", ref: @librarian.environment.ref
      YAML.load_file(File.join(here, 'modules.yaml')).each { |name, keys| own name, ref: keys['ref'] }
      moduledir 'vendor'
      Dir.glob("#{here}/*/Puppetfile").each { |file| instance_eval(File.read(file)) }`,
  });
  site.remote.branch('fix/it');
  const [ours, theirs] = await deployBoth(t, site, {}, { puppetfile_ruby: true });
  t.deepEqual(ours, theirs);
  t.like(ours.fix_it, { 'modules/in_fix_it/v': 'fix/it', 'modules/listed/v': 'main', 'vendor/included/v': 'fix/it' });
});

/** What `puppet module list` and `gitroots modules` say of production, as `{ modules, problems }`. */
async function listBoth(t, site) {
  const settings = ['confdir', 'vardir', 'codedir', 'basemodulepath'].flatMap((key) => [`--${key}`, site.path(key)]);
  const where = ['--environmentpath', site.dir, '--environment', 'production', '--color=false'];
  const { code, stdout, stderr } = await runIsolated('puppet', ['module', 'list', ...where, ...settings], {
    env: { ...process.env, LC_ALL: 'C.UTF-8' },
  });
  t.is(code, 0, stderr);
  const problems = stderr.split('Warning: ').flatMap((warning) => {
    const kind = warning.startsWith('Missing') ? 'dependency_missing' : 'dependency_conflict';
    return [...warning.matchAll(/'\w+-(\w+)' \(.*\) requires '(.*)'/g)].map(([, by, of]) => `${by} ${kind} ${of}`);
  });
  // Puppet also lists a module that an earlier folder hides.
  const versions = [...stdout.matchAll(/── (?:\w+-)?(\w+) \(v?(.*?)\)/g)].map(([, name, version]) => [name, version]);
  const ours = JSON.parse((await site.cli('modules', 'production', '--json')).stdout);
  return [
    {
      modules: Object.fromEntries(ours.modules.map(({ name, version }) => [name, version ?? '???'])),
      problems: ours.problems
        .filter(({ dependency }) => dependency)
        .map(({ module, code, dependency }) => `${module} ${code} ${dependency}`)
        .sort(),
    },
    { modules: Object.fromEntries(versions.reverse()), problems: problems.sort() },
  ];
}

test('puppet module list finds the same modules and unmet dependencies, in the cases and in real modules', async (t) => {
  const site = makeSite(t, { type: 'puppet' });
  const real = debianModules().filter(({ name }) => name !== 'concat');
  const read = ({ name, path }) => [`modules/${name}/metadata.json`, readFileSync(join(path, 'metadata.json'))];
  site.remote.commit('production', { ...dependencies.files, ...Object.fromEntries(real.map(read)) });
  await site.sync();
  const [ours, theirs] = await listBoth(t, site);
  t.deepEqual(ours, theirs);
  t.true(theirs.problems.includes('apache dependency_missing puppetlabs-concat'));
});

test("Puppet's list of environments breaks on the same environment.conf files", async (t) => {
  const root = scratch(t);
  const texts = [...readable, ...unreadable.map(([text]) => text)];
  writeFiles(root, Object.fromEntries(texts.map((text, index) => [`${index}/e${index}/environment.conf`, text])));
  const results = await ruby(
    '-rpuppet',
    '-rjson',
    '-e',
    `Puppet.initialize_settings(['--confdir', ARGV.shift])
    puts(JSON.generate(ARGV.map do |path|
      loader = Puppet::Environments::Directories.new(path, [])
      Puppet.override(environments: loader) { loader.list.each { loader.get_conf(_1.name).environment_timeout } }
      true
    rescue StandardError, SystemStackError
      false
    end))`,
    root,
    ...texts.map((_, index) => join(root, String(index))),
  );
  for (const [index, text] of texts.entries()) t.is(results[index], readable.includes(text), text);
});
