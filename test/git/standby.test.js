import { setTimeout as sleep } from 'node:timers/promises';
import test from 'ava';
import { runCommand } from '../../dist/system/command.js';
import { prepareStandby } from '../../dist/system/standby.js';
import { scratch } from '../support/scratch.js';

/** Runs it once in the usual way, and once in a shell that was started before `LATER` was set. */
async function bothWays(argv, options) {
  const run = () => runCommand(argv, { timeout: 20, urgent: true, ...options });
  delete process.env.LATER;
  const usual = await run();
  prepareStandby();
  await sleep(50);
  process.env.LATER = 'set';
  return [usual, await run()];
}

const texts = ['', "it's", '$(echo x) `id` $HOME', 'a\nb\r\n', '\\ " * é; exit', '-n'];
const report =
  'const { A, GONE, LATER } = process.env; console.log(JSON.stringify([process.argv, process.cwd(), A, GONE, LATER]))';

test.serial('a command on standby gets the same arguments, folder and variables, and all stay text', async (t) => {
  process.env.GONE = 'here';
  const options = { cwd: scratch(t), env: { A: texts.join(), GONE: undefined } };
  const [usual, quick] = await bothWays([process.execPath, '-e', report, '--', ...texts], options);
  t.deepEqual(JSON.parse(quick.stdout), [[process.execPath, ...texts], options.cwd, texts.join(), null, null]);
  t.deepEqual(quick, usual);
});

test.serial('what a shell cannot pass on is started in the usual way', async (t) => {
  const [, quick] = await bothWays(['printenv', 'a;b', 'LATER'], { env: { 'a;b': 'c' } });
  t.is(quick.stdout, 'c\nset\n');
  t.regex((await runCommand(['echo', 'a\0b'], { timeout: 20, urgent: true })).ending, /could not start/);
  t.is((await runCommand(['printenv', 'LATER'], { timeout: 20, urgent: true })).stdout, '');
});

test.serial('a command on standby ends as it would otherwise', async (t) => {
  for (const [argv, ending, timeout = 20] of [
    [['no-such-program'], 'was not found'],
    [['sh', '-c', 'cat; exit 3'], 'exited with 3'],
    [['sleep', '60'], 'did not finish within 0.1 s', 0.1],
  ]) {
    for (const result of await bothWays(argv, { timeout })) t.like(result, { ok: false, ending, stdout: '' });
  }
});
