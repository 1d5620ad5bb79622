import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, readlinkSync, renameSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import test from 'ava';
import { startDaemon } from '../support/daemon.js';
import { startForge } from '../support/puppet-forge.js';
import { git } from '../support/remote.js';
import { scratch, until } from '../support/scratch.js';
import { actions, gitroots, makeSite } from '../support/site.js';
import { agreed } from './support/fleet.js';
import { smallFleet } from './support/member.js';

/** Release 0.1.0. It is built with today's node_modules, from a clone that has its history. */
const release = '5080f2f';
const built = scratch();

test.before(() => {
  const project = fileURLToPath(new URL('../..', import.meta.url));
  git(project, ['archive', `--output=${join(built, 'release.tar')}`, release]);
  execFileSync('tar', ['-xf', 'release.tar'], { cwd: built });
  symlinkSync(join(project, 'node_modules'), join(built, 'node_modules'));
  execFileSync('node_modules/.bin/tsc', ['--noCheck'], { cwd: built });
});

/** Each gives its site what is special to the type, and gives the files that every branch starts with. */
const setUps = {
  salt(t, site) {
    const [pillar, formula] = [site.addRemote('pillar'), site.addRemote('formula')];
    pillar.commit('main', { 'pillar/top.sls': 'base: {}\n' });
    site.configure({ sources: [{ remote: site.remote.path }, { remote: pillar.path, fallback: 'main' }] });
    return {
      '.gitmodules': '[submodule "f"]\npath = states/f\nurl = ../formula.git\n',
      'states/f': { submodule: formula.commit('main', { 'init.sls': '' }) },
    };
  },
  async puppet(t, site) {
    const [forge, module] = [await startForge(t), site.addRemote('module')];
    forge.publish('o-f', '1.0.0', { 'manifests/init.pp': '' });
    module.commit('main', { 'manifests/init.pp': '' });
    module.tag('v1');
    site.configure({ forge: { url: forge.url } });
    const fromGit = (name, ref) => `mod '${name}', git: '${module.path}', ${ref}\n`;
    return { Puppetfile: `mod 'o-f', '1.0.0'\n${fromGit('tagged', "tag: 'v1'")}${fromGit('led', "branch: 'main'")}` };
  },
  plain(t, site) {
    writeFileSync(site.path('list.hbs'), '{{#each environments}}{{name}}\n{{/each}}');
    site.configure({ template: site.path('list.hbs'), config_file: site.path('roots.conf') });
    return { run: { executable: '' }, link: { link: 'run' } };
  },
};

/** `main` was live at versions 1 and 2, `pinned` is rolled back from 2 to 1, and `gone` was removed. */
async function writtenByRelease(t, type) {
  const site = makeSite(t, { type, target: { checks: undefined } });
  const record = ['sh', '-c', 'echo "$GITROOTS_ENVIRONMENT" >> "$0"', site.path('commands')];
  site.configure({ validate: [record], after: [record] });
  const head = type === 'puppet' ? 'production' : 'main';
  const old = async (...args) => {
    const result = await gitroots(['--config', site.file, ...args], { program: join(built, 'bin/gitroots.js') });
    t.like(result, { code: 0 }, args.join(' '));
    return result;
  };
  site.remote.commit(head, { ...(await setUps[type](t, site)), 'states/v': '1' });
  for (const branch of ['pinned', 'gone', 'feature/x']) site.remote.branch(branch);
  await old('sync');
  for (const branch of [head, 'pinned']) site.remote.commit(branch, { 'states/v': '2' });
  site.remote.remove('gone');
  await old('sync');
  await old('rollback', 'pinned');
  return { site, old, main: type === 'salt' ? 'base' : head };
}

/** All that a switch, a rewritten config file, a restart or a command would change. */
function traces(site) {
  const file = site.path('roots.conf');
  return {
    environments: site.environments().map((name) => [name, readlinkSync(join(site.dir, name)), site.tree(name)]),
    configFile: existsSync(file) && [readFileSync(file, 'utf8'), statSync(file).mtimeMs],
    restarts: site.restarts(),
    commands: readFileSync(site.path('commands'), 'utf8'),
  };
}

for (const type of Object.keys(setUps)) {
  test(`${type}: what the last release wrote opens whole, and nothing switches or restarts`, async (t) => {
    const { site, old, main } = await writtenByRelease(t, type);
    const json = async (cli, ...args) => JSON.parse((await cli(...args, '--json')).stdout);
    const records = async (cli) => ({
      environments: (await json(cli, 'status')).environments,
      histories: await Promise.all([main, 'pinned', 'gone'].map((name) => json(cli, 'history', name))),
    });
    const [recorded, before] = [await records(old), traces(site)];
    t.deepEqual(
      recorded.histories.map(({ length }) => length),
      [2, 3, 2],
    );
    // New fields may come; none may change.
    t.like(await records(site.cli), recorded);

    const run = await json(site.cli, 'sync');
    t.like(run, { ok: true, restarted: [], flushed: [], drift: [] });
    t.deepEqual(actions(run), { [main]: 'unchanged', feature_x: 'unchanged', pinned: 'held:pinned' });
    t.like(await json(site.cli, 'verify'), { ok: true, drift: [] });
    const daemon = await startDaemon(t, site);
    t.like((await daemon.post('/sync?wait=true')).body, { ok: true, restarted: [], flushed: [] });
    t.deepEqual(traces(site), before);
    t.like(await records(site.cli), recorded);

    const post = async (path) => actions((await daemon.post(path)).body);
    t.like(await post('/unpin?environment=pinned'), { pinned: 'updated' });
    renameSync(site.remote.path, site.path('away'));
    t.like(await post(`/rollback?environment=${main}`), { [main]: 'updated' });
    t.like(await post('/rollback?environment=gone'), { gone: 'created' });
    t.deepEqual(
      ['pinned', main, 'gone'].map((name) => site.read(`${name}/states/v`)),
      ['2', '1', '1'],
    );
  });
}

test('of the environments that the last release built, only those whose links it misread switch', async (t) => {
  const site = makeSite(t, {
    target: ({ remote }) => ({ checks: undefined, sources: [{ remote: remote.path, root: 'salt', mount: 'states' }] }),
  });
  const misread = { 'salt/motd': { link: '../shared/motd' } };
  const old = (...args) => gitroots(['--config', site.file, ...args], { program: join(built, 'bin/gitroots.js') });
  site.remote.commit('main', { 'salt/top.sls': '', 'salt/alias': { link: 'top.sls' }, 'shared/motd': 'hello' });
  for (const branch of ['dangling', 'pinned']) site.remote.commit(branch, misread, { from: 'main' });
  site.remote.commit(
    'dropped',
    { 'salt/motd': { link: '../salt/../shared/motd' }, 'salt/a/b': { link: '../../shared' } },
    { from: 'main' },
  );
  site.remote.commit('hostile', { 'salt/host': { link: '/etc/hostname' } }, { from: 'main' });
  await old('sync');
  site.remote.commit('pinned', { 'salt/top.sls': 'bad' });
  await old('sync');
  await old('rollback', 'pinned');
  t.deepEqual(site.tree('dangling')['states/motd'], misread['salt/motd']);

  const restarts = site.restarts();
  const same = { base: 'unchanged', hostile: 'unchanged', pinned: 'held:pinned' };
  t.deepEqual(actions(await site.sync()), { ...same, dangling: 'updated', dropped: 'updated' });
  t.deepEqual([site.read('dangling/states/motd'), site.read('dropped/states/a/b/motd')], ['hello', 'hello']);
  t.deepEqual(actions(await site.sync()), { ...same, dangling: 'unchanged', dropped: 'unchanged' });
  t.is(site.restarts(), restarts);
});

test('status --fleet names a master on the last release, which cannot obey a freeze but still follows pins', async (t) => {
  const { fleet, node } = await smallFleet(t);
  const [a, old] = [node('a'), node('old', { target: { checks: undefined } })];
  const daemon = await startDaemon(t, a);
  await startDaemon(t, old, { program: join(built, 'bin/gitroots.js') });
  fleet.commit('two');
  await daemon.post('/sync?wait=true&fleet=true');
  await agreed(daemon, 2);
  await daemon.post('/freeze', { reason: 'audit' });
  await until(async () => !(await daemon.get('/status')).body.fleet.ok);
  const { code, stdout } = await a.cli('status', '--fleet');
  t.is(code, 1);
  t.regex(stdout, /^Too old to obey the freeze: old\.$/m);
  await daemon.post('/rollback/base');
  await fleet.converged([a, old], 'one');
});
