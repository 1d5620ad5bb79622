import { renameSync } from 'node:fs';
import test from 'ava';
import { modulesOf } from '../../../dist/engine/modules.js';
import { startDaemon } from '../../support/daemon.js';
import { actions, makeSite } from '../../support/site.js';
import { expected, files, metadata } from './dependency-cases.js';
import { moduleSite } from './site.js';

const list = async (site, name, options) => modulesOf((await site.engine()).config, name, options ?? {});

test('dependencies that are missing or out of range are found, through the route', async (t) => {
  const site = makeSite(t, { type: 'puppet' });
  site.remote.commit('production', files);
  const daemon = await startDaemon(t, site);
  const { problems } = (await daemon.get('/modules?environment=production')).body;
  t.deepEqual(problems.map(({ module, code }) => `${module} ${code}`).sort(), ['broken metadata_invalid', ...expected]);
});

test('a deploy warns only of the dependency problems that it adds, and goes live', async (t) => {
  const { site, forge, puppetfile } = await moduleSite(t);
  forge.publish('o-app', '1.0.0', { 'metadata.json': metadata('o-app', '1.0.0', { 'o/lib': '1.x', 'o/gone': '1.x' }) });
  for (const version of ['1.0.0', '2.0.0']) forge.publish('o-lib', version);
  const deploy = async (branch, ...lines) => {
    puppetfile(branch, "mod 'o/app', '1.0.0'", ...lines);
    const run = await site.push(branch);
    t.true(run.ok);
    t.regex(actions(run)[branch], /^(created|updated)$/);
    return run.warnings.map(({ code, message }) => `${code} ${message}`).join('\n');
  };
  t.regex(await deploy('production', "mod 'o/lib', '1.0.0'"), /^dependency_missing .*app 1.0.0 needs o-gone 1.x, .*$/);
  t.is(await deploy('production', "mod 'o/lib', '1.0.0' # the same"), '');
  t.regex(await deploy('topic', "mod 'o/lib', '2.0.0'"), /^dependency_conflict puppet\/topic: .*but 2.0.0 is .*$/);
  t.regex(await deploy('production'), /^dependency_missing .*needs o-lib.*$/);
});

test('--outdated adds the newest release or tag and deprecations, and says what it could not ask', async (t) => {
  const { site, forge, puppetfile } = await moduleSite(t);
  forge.publish('o-old', '1.0.0');
  forge.publish('o-old', '1.1.0', {}, { module: { deprecated_at: '2024-01-01', superseded_by: { slug: 'p-new' } } });
  forge.publish('o-fresh', '3.0.0');
  const remote = site.addRemote('data');
  remote.commit('main', { 'common.yaml': '' });
  for (const tag of ['v1.9.0', 'v1.10.0', 'v2.0.0-rc1', 'nightly']) remote.tag(tag);
  site.remote.commit('production', { 'site/own/manifests/init.pp': '' });
  const data = `mod 'data', git: '${remote.path}', tag: 'v1.9.0', install_path: '.'`;
  puppetfile('production', "mod 'o/old', '1.0.0'", "mod 'o/fresh', :latest", data);
  await site.sync();

  const asked = forge.requests.length;
  t.like((await list(site, 'production')).modules[2], { name: 'old', version: '1.0.0', latest: null });
  t.is(forge.requests.length, asked);
  const { modules, problems } = await list(site, 'production', { outdated: true });
  t.like(modules, [
    { name: 'data', kind: 'git', version: 'v1.9.0', latest: 'v1.10.0', outdated: true },
    { name: 'fresh', kind: 'forge', version: '3.0.0', latest: '3.0.0', outdated: false },
    { name: 'old', full_name: 'o-old', latest: '1.1.0', outdated: true, deprecated: true },
    { name: 'own', kind: 'local', version: null, latest: null },
  ]);
  t.like(problems, [{ code: 'module_deprecated', module: 'old' }]);

  renameSync(remote.path, `${remote.path}.gone`);
  const { code, stdout, stderr } = await site.cli('modules', 'production', '--outdated');
  t.is(code, 1);
  t.regex(stdout, /^old +1.0.0 +1.1.0 \(newer\) \(deprecated\) +forge o-old$/m);
  t.regex(stderr, /newest version of data is unknown[^]*successor is p-new/);
  await t.throwsAsync(list(site, 'nowhere'), { code: 'unknown_environment' });
});
