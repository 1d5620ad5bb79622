import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import test from 'ava';
import { until } from '../../support/scratch.js';
import { bin } from '../../support/site.js';
import { makeStackSite, outcomes, sh } from '../../support/stacks.js';

const stacks = () => ({
  app: sh('echo "app \x1b[2Jup" >&2', { environment: 'main', depends_on: 'network', groups: 'web' }),
  network: sh('echo network up', { environment: 'main', outputs: ['echo', '{"id": "net-secret"}'] }),
  broken: sh('exit 3', { environment: 'main' }),
});

test('--all on an empty machine syncs, prefixes what is printed, and sums up', async (t) => {
  const { code, stdout, stderr } = await makeStackSite(t, stacks).cli('apply', '--all');
  t.is(code, 1);
  t.regex(stderr, /^\[network\/main\] network up$[^]*^\[app\/main\] app up$/m);
  t.regex(stdout, /^network +plain\/main +applied +[0-9a-f]{7}.*\napp +plain\/main +applied.*\nbroken .* failed/m);
  t.regex(stderr, /broken\/main: "sh" exited with 3/);
  t.notRegex(stdout + stderr, /net-secret/);
});

test('--dry-run prints the order and touches nothing', async (t) => {
  const site = makeStackSite(t, stacks);
  const { code, stdout } = await site.cli('apply', '--all', '--dry-run', '--json');
  t.is(code, 0);
  t.deepEqual(outcomes(JSON.parse(stdout)), ['network/main planned', 'app/main planned', 'broken/main planned']);
  t.is(JSON.parse(stdout).warnings[0].code, 'would_sync');
  t.false(existsSync(site.dir) || existsSync(site.path('state')));
});

test('a selection that names nothing, or something unknown, is a usage error', async (t) => {
  const site = makeStackSite(t, stacks);
  t.like(await site.cli('apply', 'netwrk'), {
    code: 2,
    stderr: 'gitroots: There is no stack "netwrk". The nearest is "network".\n',
  });
  await t.throwsAsync(site.apply({}), { code: 'selection_invalid' });
  await t.throwsAsync(site.apply({ all: true, stacks: ['app'] }), { code: 'selection_invalid' });
  await t.throwsAsync(site.apply({ groups: ['wbe'] }), { code: 'unknown_group', message: /"web"/ });
  await t.throwsAsync(site.apply({ all: true, environment: 'x' }), { code: 'unknown_environment' });
});

test('Ctrl-C reaches the running tool, and no further stack starts', async (t) => {
  const site = makeStackSite(t, ({ note, gate }) => ({
    a: sh(`trap '${note('interrupted')}; exit 1' INT; ${note()}; ${gate('never')}`),
    b: sh(note(), { depends_on: 'a' }),
  }));
  await site.sync();
  const child = spawn(process.execPath, [bin, '--config', site.file, 'apply', '--all'], { stdio: 'ignore' });
  await until(() => site.notes().length > 0);
  child.kill('SIGINT');
  t.deepEqual(await once(child, 'exit'), [1, null]);
  t.deepEqual(site.notes(), ['a', 'interrupted']);
});
