import { once } from 'node:events';
import { chmodSync, existsSync, readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import test from 'ava';
import { parse } from 'yaml';
import { pingMaster } from '../../../dist/targets/salt/ping.js';
import { writeFiles } from '../../support/scratch.js';
import { actions, makeSite } from '../../support/site.js';

function backendSite(t, target = { backend: true }) {
  const site = makeSite(t, { target: ({ path }) => ({ ...target, config_file: path('master.d/roots.conf') }) });
  site.remote.commit('main', { 'states/top.sls': '', 'pillar/top.sls': '' });
  site.settings = () => parse(readFileSync(site.path('master.d/roots.conf'), 'utf8'), { version: '1.1' });
  return site;
}

test('no branch restarts the master, and changing the key takes one restart and no switch', async (t) => {
  const site = backendSite(t, {});
  await site.sync();
  site.configure({ backend: true });
  t.deepEqual([actions(await site.sync()), site.restarts()], [{ base: 'unchanged' }, 2]);
  site.remote.branch('dev');
  t.is(actions(await site.push('dev')).dev, 'created');
  site.remote.remove('dev');
  t.deepEqual([actions(await site.push('dev')).dev, site.restarts()], ['removed', 2]);
  site.configure({ backend: false });
  t.deepEqual([actions(await site.sync()), site.restarts()], [{ base: 'unchanged' }, 3]);
});

test('modules that are lost come back, and before any switch, or the master would serve states with no pillar', async (t) => {
  const site = backendSite(t);
  await site.sync();
  const [folder] = site.settings().module_dirs;
  rmSync(folder, { recursive: true });
  await site.sync();
  t.true(existsSync(`${folder}/pillar/gitroots.py`));

  rmSync(folder, { recursive: true });
  site.configure({ config_file: undefined });
  site.remote.commit('main', { 'states/new.sls': '' });
  await site.push('main');
  t.true(existsSync(`${folder}/pillar/gitroots.py`));
  t.is(site.restarts(), 1);
});

test("the lists of the master's main file are kept, unless that would publish them", async (t) => {
  const site = backendSite(t);
  writeFiles(site.root, {
    master: 'fileserver_backend: [s3fs, roots, gitfs]\next_pillar: [vault: x]\nmodule_dirs: [/m]',
  });
  chmodSync(site.path('master'), 0o640);
  t.like((await site.sync()).errors, [{ code: 'backend_conflict' }]);
  chmodSync(site.path('master'), 0o644);
  await site.sync();
  const { fileserver_backend, ext_pillar, module_dirs } = site.settings();
  t.deepEqual(fileserver_backend, ['s3fs', 'roots', 'gitroots', 'gitfs']);
  t.deepEqual([ext_pillar, module_dirs[1]], [[{ gitroots: {} }, { vault: 'x' }], '/m']);

  // What gitroots takes the place of must not outlive its removal from the main file.
  const url = site.remote.path;
  site.configure({ sources: [{ remote: url }, { remote: url, mount: 'pillar' }] });
  const git = `gitfs_remotes: [${url}]\next_pillar: [git: [main ${url}, main /other]]`;
  writeFiles(site.root, { master: `fileserver_backend: [git]\n${git}` });
  await site.sync();
  t.deepEqual(site.settings().fileserver_backend, ['gitroots']);
  t.deepEqual(site.settings().ext_pillar, [{ gitroots: {} }, { git: ['main /other'] }]);

  // This file has replaced the main file's list already.
  writeFiles(site.root, { 'master.d/a.conf': 'ext_pillar: [consul: y]' });
  await site.sync();
  t.deepEqual(site.settings().ext_pillar, [{ gitroots: {} }]);
  writeFiles(site.root, { 'master.d/a.conf': 'gitroots: {dir: /other}' });
  t.like((await site.sync()).errors, [{ code: 'backend_conflict' }]);
});

test('a sync that leaves base with no pillar warns, but the pushes that follow do not', async (t) => {
  const site = backendSite(t, {});
  const warned = async (files) => {
    if (files) site.remote.commit('main', files);
    const { warnings } = await (await site.engine()).request({ trigger: 'cli' }).done;
    return warnings.map(({ code, environment }) => `${code} ${environment}`);
  };
  t.deepEqual(await warned(), []);
  t.deepEqual(await warned({ 'pillar/top.sls': null, 'pillar/dev/top.sls': '' }), ['pillar_missing base']);
  t.deepEqual(await warned({ 'states/a.sls': '' }), []);
  for (const [pillar, expected] of [
    ['typo', ['pillar_missing base']],
    ['pillar/dev', []],
  ]) {
    site.configure({ pillar });
    t.deepEqual(await warned(), expected);
  }
});

test('a port that is open is not yet a master that answers', async (t) => {
  const server = createServer((socket) => socket.on('error', () => {}).resume());
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  await t.throwsAsync(pingMaster('127.0.0.1', server.address().port, 0.1), {
    code: 'master_unhealthy',
    message: /nothing came/,
  });
});
