import { readFileSync } from 'node:fs';
import test from 'ava';
import { gitroots, makeSite } from '../support/site.js';

test('sync, status, history, rollback, unpin and verify work from the command line', async (t) => {
  const site = makeSite(t);
  const first = site.remote.commit('main', { 'states/a': '1' }, { message: 'First \x1b[31m' });
  t.like(await site.cli('sync'), {
    code: 0,
    stdout: `created  salt/base  main  ${first.slice(0, 12)}\n1 created, restarted salt\n`,
  });
  site.remote.commit('main', { 'states/a': '2' });
  await site.push('main');
  t.like(await site.cli('rollback', 'base'), { code: 0 });

  const [status, json, history, verify] = await Promise.all([
    site.cli('status'),
    site.cli('status', '--json'),
    site.cli('history', 'base'),
    site.cli('verify'),
  ]);
  t.regex(status.stdout, new RegExp(`^salt +base +main +${first.slice(0, 12)} +pinned +\\d+\\w +First \\\\x1b`, 'm'));
  t.like(JSON.parse(json.stdout).environments, [
    { name: 'base', pinned: true, layers: [{ remote: site.remote.path, commit: first }] },
  ]);
  t.deepEqual(
    history.stdout
      .trim()
      .split('\n')
      .map((line) => line.split(/ +/)[2]),
    ['TRIGGER', 'rollback', 'webhook', 'cli'],
  );
  t.like(verify, { code: 0, stdout: 'No drift.\n' });

  t.like(await site.cli('unpin', 'base'), { code: 0 });
  t.is(site.read('base/states/a'), '2');
});

test('a failed run exits with 1, and still prints its JSON', async (t) => {
  const { code, stdout, stderr } = await makeSite(t).cli('sync', '--json');
  t.like({ code, run: JSON.parse(stdout) }, { code: 1, run: { ok: false, errors: [{ code: 'remote_empty' }] } });
  t.regex(stderr, /^error: salt: .* has no branches/m);
});

test('bad usage and a bad config exit with 2', async (t) => {
  const site = makeSite(t);
  const results = await Promise.all([
    gitroots(['snyc']),
    site.cli('sync', '--frobnicate'),
    site.cli('sync', '--target', 'chef'),
    site.cli('rollback', 'nothing'),
    gitroots(['status'], { env: { GITROOTS_CONFIG: site.path('none.yaml') } }),
  ]);
  const patterns = [
    /Did you mean sync/,
    /unknown option/,
    /no target "chef"/,
    /no environment "nothing"/,
    /none\.yaml.*gitroots init/,
  ];
  for (const [at, { code, stderr }] of results.entries())
    t.true(code === 2 && patterns[at].test(stderr), `${code} ${stderr}`);
});

test('--version is that of the package, and --help has examples', async (t) => {
  const { version } = JSON.parse(readFileSync(new URL('../../package.json', import.meta.url), 'utf8'));
  t.like(await gitroots(['--version']), { code: 0, stdout: `${version}\n` });
  t.regex((await gitroots(['--help'])).stdout, /rollback[^]*Examples:\n {2}gitroots setup/);
});

test('status goes by the config as it is now, not as the last run saw it', async (t) => {
  const site = makeSite(t, { type: 'plain' });
  site.remote.commit('main', { a: '1' });
  await site.sync();
  site.configure({ dir: site.path('elsewhere') });
  t.like(await site.cli('status'), { code: 0, stdout: 'plain: no run yet. Run "gitroots sync".\n' });
});
