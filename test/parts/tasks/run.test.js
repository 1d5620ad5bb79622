import { execFileSync, spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import fc from 'fast-check';
import pLimit from 'p-limit';
import { prepareJob } from '../../../dist/parts/tasks/run/job.js';
import { parseMachines } from '../../../dist/parts/tasks/run/machine.js';
import { runJob } from '../../../dist/parts/tasks/run/run-job.js';
import { copyScript, sessionScript } from '../../../dist/parts/tasks/run/script.js';
import { Transcript } from '../../../dist/parts/tasks/run/transcript.js';
import { scratch, until } from '../../support/scratch.js';
import { catalogOf, localSsh } from './support/local.js';
import { shellTask } from './support/modules.js';

/** The task `demo::it`, which gets the test's folder as $PT_root. */
function setUp(t, body, { metadata, files, values } = {}) {
  const root = scratch(t);
  const tmpdir = join(root, "it's tmp");
  mkdirSync(tmpdir);
  const catalog = catalogOf(t, { ...shellTask('it', body, metadata), ...files }, { root });
  const job = prepareJob(catalog, { task: 'demo::it', values: { root, ...values }, noop: false, features: [] });
  const defaults = { ssh: localSsh(root), tmpdir, timeout: 100, limit: pLimit(9), onResult() {} };
  const run = async (targets = 'a', options = {}) => {
    const { signal } = new AbortController();
    return (await runJob(job, parseMachines([targets]), { ...defaults, signal, ...options })).items;
  };
  return { root, tmpdir, job, run };
}

test('values arrive byte for byte on stdin and in variables, and never run', async (t) => {
  const hostile = [
    "'; touch pwned; '",
    '$(exit 9)`exit 9`"',
    '-n',
    '%s\\n\\',
    'a\n\n',
    '\n}\nexit 3\n',
    '',
    '\x01\x7f',
  ];
  const random = fc.sample(fc.string({ unit: 'binary' }), { seed: 9, numRuns: 40 }).map((s) => s.replaceAll('\0', ''));
  const texts = [...hostile, ...random, 'é'.repeat(40_000)];
  const values = { ...Object.fromEntries(texts.map((text, at) => [`p${at}`, text])), list: [1, { a: null }] };
  const body = 'cat > "$PT_root/stdin"; env -0 > "$PT_root/env"';
  const { root, job, run } = setUp(t, body, { values });
  t.like(await run(), [{ status: 'success' }]);
  t.deepEqual(JSON.parse(readFileSync(join(root, 'stdin'), 'utf8')), { root, ...values, _task: 'demo::it' });
  const variables = readFileSync(join(root, 'env'), 'utf8').split('\0');
  const expected = Object.entries({ ...job.parameters, list: '[1,{"a":null}]' }).map(
    ([key, text]) => `PT_${key}=${text}`,
  );
  t.deepEqual(variables.filter((line) => line.startsWith('PT_')).sort(), expected.sort());
  t.regex(readFileSync(join(root, 'calls'), 'utf8'), /^(-o \w+=\w+ )+-T -- a exec sh -s\n$/);
});

test('input_method picks one way in', async (t) => {
  const seen = async (input_method) => {
    const { run } = setUp(t, 'echo "$(head -c 1)|$PT__task"', { metadata: { input_method } });
    return (await run())[0].value._output;
  };
  t.deepEqual([await seen('stdin'), await seen('environment')], ['{|\n', '|demo::it\n']);
});

test('shared files arrive whole in a private _installdir, which is removed, even once their source has gone', async (t) => {
  const bytes = Buffer.from(Array.from({ length: 70_000 }, (_, at) => at % 256));
  const body = `cd "$PT__installdir"; stat -c %a .; cat lib/files/*/* | sha256sum; wc -c < lib/files/empty; chmod 500 lib`;
  const { root, tmpdir, run } = setUp(t, body, {
    metadata: { files: ['lib/files/'] },
    files: { "modules/lib/files/a 'b'/$(exit).bin": bytes, 'modules/lib/files/empty': '' },
  });
  rmSync(join(root, 'modules'), { recursive: true });
  const [{ value }] = await run();
  t.deepEqual(value, { _output: `700\n${createHash('sha256').update(bytes).digest('hex')}  -\n0\n` });
  t.deepEqual(readdirSync(tmpdir), []);
});

test("whatever happens on a target is that target's result, in Bolt's form", async (t) => {
  const { tmpdir, run } = setUp(
    t,
    `case $HOST in
      json) echo '{"a": 1, "_sensitive": "hunter2"}';;
      text) printf '[1]'; echo noise >&2;;
      exits) echo why >&2; exit 255;;
      both) echo '{"a": 1}'; exit 2;;
      own) echo '{"_error": {"msg": "No"}}';;
      odd) echo '{"_error": "No"}';;
      bytes) printf '\\377';;
      flood) head -c 5000000 /dev/zero;;
    esac`,
  );
  const items = await run('json,text,down,exits,both,own,odd,bytes,flood');
  const { json, text, down, exits, both, own, odd, bytes, flood } = Object.fromEntries(
    items.map(({ target, value }) => [target, value]),
  );
  t.deepEqual(
    items.map(({ status }) => status),
    ['success', 'success', ...Array(7).fill('failure')],
  );
  t.deepEqual([json, text], [{ a: 1, _sensitive: 'Sensitive [value redacted]' }, { _output: '[1]' }]);
  t.is(down._error.kind, 'puppetlabs.tasks/connect-error');
  t.regex(down._error.msg, /^Failed to connect to down: .*Connection refused$/);
  t.deepEqual(exits._error, {
    kind: 'puppetlabs.tasks/task-error',
    issue_code: 'TASK_ERROR',
    msg: 'The task failed with exit code 255 and no stdout, but stderr contained:\nwhy\n',
    details: { exit_code: 255 },
  });
  t.like(both, { a: 1, _error: { msg: 'The task failed with exit code 2' } });
  t.deepEqual(own, { _error: { kind: 'bolt/error', msg: 'No', details: {} } });
  t.is(odd._error.kind, 'bolt/invalid-task-error');
  t.regex(bytes._error.msg, /invalid UTF-8/);
  t.regex(flood._error.msg, /more than 4 MB/);
  t.deepEqual(readdirSync(tmpdir), []);
});

test('a folder that cannot be made, or an ssh that is missing, is named', async (t) => {
  const { root, run } = setUp(t, '');
  t.regex((await run('a', { tmpdir: join(root, 'none') }))[0].value._error.msg, /Could not copy.*mkdir/);
  t.regex((await run('a', { ssh: [join(root, 'none')] }))[0].value._error.msg, /Cannot start ssh.*tasks.ssh/);
});

test('targets run side by side, up to the limit', async (t) => {
  const { root, run } = setUp(t, 'cd "$PT_root"; touch "began.$HOST"; until [ -e go ]; do sleep 0.05; done');
  const limit = pLimit(2);
  const running = run('a,b,c', { limit });
  await until(() => existsSync(join(root, 'began.a')) && existsSync(join(root, 'began.b')));
  t.is(limit.pendingCount, 1);
  execFileSync('touch', [join(root, 'go')]);
  t.like(await running, [{ status: 'success' }, { status: 'success' }, { status: 'success' }]);
});

test('a stopped run ends the task, cleans up, and starts no more', async (t) => {
  const { root, tmpdir, run } = setUp(t, 'touch "$PT_root/$HOST"; sleep 600');
  const stopping = new AbortController();
  const running = run('a,b', { limit: pLimit(1), signal: stopping.signal });
  await until(() => existsSync(join(root, 'a')));
  stopping.abort();
  const [a, b] = (await running).map(({ value }) => value._error.msg);
  t.regex(a, /under way/);
  t.regex(b, /before the task began/);
  t.deepEqual([readdirSync(tmpdir), existsSync(join(root, 'b'))], [[], false]);
});

test('a task that never ends fails at the time limit', async (t) => {
  const [{ value }] = await setUp(t, 'sleep 600').run('a', { timeout: 0.3 });
  t.regex(value._error.msg, /within 0.3 s/);
});

test('a script that is cut short starts no task and leaves nothing', (t) => {
  const { root, tmpdir, job } = setUp(t, 'touch "$PT_root/ran"');
  const { greeting, work } = sessionScript(job, copyScript(job), join(tmpdir, 'task'), 'mark');
  const script = greeting + work.join('');
  for (let length = 0; length < script.length - 2; length += 37) spawnSync('sh', { input: script.slice(0, length) });
  t.deepEqual([existsSync(join(root, 'ran')), readdirSync(tmpdir)], [false, []]);
});

test('the marks are found however the stream is split', (t) => {
  const stream = Buffer.from('banner\nmark:start\nmark: é\nmark:255\nlater');
  for (let size = 1; size <= stream.length; size++) {
    const transcript = new Transcript('mark', 100);
    for (let at = 0; at < stream.length; at += size) transcript.push(stream.subarray(at, at + size));
    t.deepEqual([transcript.bytes().toString(), transcript.exitCode], ['mark: é\n', 255]);
  }
});
