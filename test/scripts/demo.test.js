import { execFile } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import test from 'ava';
import { scratch } from '../support/scratch.js';

test('the demo shows a push, a branch and its deletion going live, and leaves nothing behind', async (t) => {
  const folder = scratch(t);
  const script = fileURLToPath(new URL('../../scripts/demo.js', import.meta.url));
  const env = { ...process.env, TMPDIR: folder, GIT_DIR: '/nowhere' };
  const { stdout, stderr } = await promisify(execFile)(process.execPath, [script], { env });
  const [, , started, pushed, branched, deleted, status] = stdout.split('\n== ');
  t.regex(started, /greeting: Hello\n.*file_roots:/s);
  t.regex(pushed, /greeting: Hello again\n.*so far: 1/s);
  t.regex(branched, /environments\/feature_motd -> .*"feature_motd":/s);
  t.notRegex(deleted, /feature_motd/);
  t.regex(status, /base +main/);
  t.is(stderr, '');
  t.deepEqual(readdirSync(folder), []);
});
