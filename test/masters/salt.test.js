import { chmodSync, existsSync, mkdirSync, readFileSync, rmSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import test from 'ava';
import { healthCommand } from '../../dist/targets/salt/health.js';
import { startDaemon } from '../support/daemon.js';
import { git } from '../support/remote.js';
import { until, writeFiles } from '../support/scratch.js';
import { makeSite } from '../support/site.js';
import { makeSalt } from './support/salt.js';

// One story on one master, from `git push` to the minion, told once for each way to serve the environments.

const site = makeSite();
const work = site.path('work');
const top = (name) => `'{{ saltenv }}':\n  '*': [${name}]\n`;
const motd = (word) => ({
  'states/motd.sls': `${site.path('motd')}:\n  file.managed:\n    - contents: ${word} {{ pillar.word }}\n`,
  'pillar/data.sls': `word: pillar-${word}\n`,
});
let salt;
let daemon;

function commit(branch, files) {
  git(work, ['checkout', '-q', '-B', branch, ...(site.remote.tip('main') ? ['main'] : [])]);
  writeFiles(work, files);
  git(work, ['add', '.']);
  git(work, ['commit', '-qm', 'Change']);
}

/** Pushes through the hook, and waits for the end of the run that it causes. */
async function push(...refspecs) {
  const runs = async () => (await daemon.get('/metrics')).text.match(/^gitroots_runs_total.*/gm)?.join();
  const [before, restarts] = [await runs(), salt.restarts];
  git(work, ['push', '-q', site.remote.path, ...refspecs]);
  await until(async () => (await runs()) !== before, 'the run');
  if (salt.restarts > restarts) await salt.ready();
}

async function applied(...args) {
  rmSync(site.path('motd'), { force: true });
  const result = await salt.minion('state.apply', ...args);
  return existsSync(site.path('motd')) ? readFileSync(site.path('motd'), 'utf8').trim() : JSON.stringify(result);
}

async function pillar(...args) {
  const { gitroots: _, ...own } = await salt.minion('pillar.items', 'unmask=True', ...args);
  return own;
}

async function serve() {
  daemon = await startDaemon(undefined, site);
  writeFiles(site.root, { secret: daemon.secret });
  site.remote.git('config', 'gitroots.url', daemon.url);
}

test.before(async () => {
  salt = await makeSalt(site.path('salt'));
  site.configure(salt.target);
  mkdirSync(work);
  git(work, ['init', '-q', '--initial-branch=main']);
  commit('main', { 'states/top.sls': top('motd'), 'pillar/top.sls': top('data'), ...motd('one') });
  git(work, ['push', '-q', site.remote.path, 'main']);

  const hook = readFileSync(fileURLToPath(new URL('../../hooks/post-receive', import.meta.url)));
  writeFiles(site.root, { 'remote.git/hooks/post-receive': hook });
  chmodSync(site.path('remote.git/hooks/post-receive'), 0o755);
  site.remote.git('config', 'gitroots.secretFile', site.path('secret'));
  await serve();
  await salt.start();
});

test.after.always(() => Promise.all([daemon?.stop(), salt?.stop()]));

/** Takes the repository back to its first commit, and the target to these keys, in one run. */
async function begin(keys) {
  if (Object.keys(keys).length === 0) return;
  await daemon.stop();
  git(work, ['checkout', '-q', '-B', 'main', git(work, ['rev-list', '--max-parents=0', 'main'])]);
  for (const branch of git(work, ['branch', '--format=%(refname:short)']).split('\n'))
    if (branch !== 'main') site.remote.remove(branch);
  site.remote.git('update-ref', 'refs/heads/main', git(work, ['rev-parse', 'main']));
  site.configure({ ...keys, health: healthCommand(`${salt.configDir}/master`) });
  salt.restarts = 0;
  const { code, stderr } = await site.cli('sync', '--force-prune');
  if (code !== 0) throw new Error(stderr);
  await serve();
  await salt.ready();
}

const modes = {
  'listed roots': {},
  pillar_targeting: { pillar_targeting: true },
  backend: { backend: true },
};

for (const [mode, keys] of Object.entries(modes)) {
  test.serial(
    `${mode}: a push changes what the minion gets from state.apply and pillar.items, with no restart`,
    async (t) => {
      await begin(keys);
      t.is(salt.restarts, mode === 'listed roots' ? 0 : 1, 'changing the keys takes one restart');
      salt.restarts = 0;
      t.is(await applied(), 'one pillar-one');
      commit('main', motd('two'));
      await push('main');
      t.is(await applied(), 'two pillar-two');
      t.deepEqual(await pillar(), { word: 'pillar-two' });
      t.is(salt.restarts, 0);
    },
  );

  test.serial(`${mode}: a new file is listed at once, though the master had cached the list`, async (t) => {
    t.false((await salt.minion('cp.list_master')).includes('new.txt'));
    if (!keys.backend) t.true(existsSync(`${salt.target.cachedir}/file_lists/roots/base.p`));
    commit('main', { 'states/new.txt': 'new' });
    await push('main');
    t.true((await salt.minion('cp.list_master')).includes('new.txt'));
  });

  test.serial(
    `${mode}: new branches work as saltenv and pillarenv, after at most one restart for all of them`,
    async (t) => {
      for (const branch of ['feature/x', '1.10', 'yes', 'a&b']) commit(branch, motd(`from-${branch}`));
      commit('broken', { 'states/top.sls': '{% if %}', 'pillar/top.sls': ': [' });
      commit('greedy', {
        'states/top.sls': "base:\n  '*': [evil]\ngreedy:\n  '*': [evil]\n",
        'states/evil.sls': `${site.path('evil')}:\n  file.managed: [{contents: evil}]\n`,
        'states/_modules/evil.py': 'def run():\n    return True\n',
        'pillar/top.sls': "base:\n  '*': [evil]\ngreedy:\n  '*': [evil]\n",
        'pillar/evil.sls': 'word: evil\nextra: evil\n',
      });
      await push('--all');
      t.is(salt.restarts, keys.backend ? 0 : 1);
      t.deepEqual(await salt.run('fileserver.envs'), ['1.10', 'a&b', 'base', 'broken', 'feature_x', 'greedy', 'yes']);
      t.is(await applied('saltenv=feature_x', 'pillarenv=feature_x'), 'from-feature/x pillar-from-feature/x');
      t.deepEqual(await pillar('pillarenv=a&b'), { word: 'pillar-from-a&b' });
      t.is(await applied('motd', 'saltenv="1.10"', 'pillarenv="1.10"'), 'from-1.10 pillar-from-1.10');
    },
  );

  test.serial(
    `${mode}: branches with a broken and a greedy top file leave production's highstate and pillar alone`,
    async (t) => {
      t.is(await applied(), 'two pillar-two');
      t.false(existsSync(site.path('evil')));
      t.deepEqual(await pillar(), { word: 'pillar-two' });
      t.false(existsSync(site.path('salt/minion/cache/extmods/modules/evil.py')));
      t.like(await pillar('pillarenv=greedy'), { word: 'evil' });
      if (mode === 'listed roots') return;
      await salt.minion('saltutil.refresh_pillar', 'wait=True');
      t.deepEqual(await salt.byPillar('word:pillar-two'), { minion: true });
    },
  );

  test.serial(`${mode}: a deleted branch is gone`, async (t) => {
    await push(':feature/x');
    t.is(salt.restarts, keys.backend ? 0 : 2);
    t.false((await salt.run('fileserver.envs')).includes('feature_x'));
    t.regex(await applied('motd', 'saltenv=feature_x'), /No matching sls found|No matching salt environment/);
    t.deepEqual(Object.keys(await pillar('pillarenv=feature_x')), keys.backend ? ['_errors'] : []);
  });
}
