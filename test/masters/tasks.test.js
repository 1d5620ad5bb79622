import { spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import test from 'ava';
import { startDaemon } from '../support/daemon.js';
import { freePort, until } from '../support/scratch.js';
import { bin, makeSite } from '../support/site.js';
import { modules, shellTask } from '../parts/tasks/support/modules.js';
import { startPuppetserver } from './support/puppet.js';
import { startSshd } from './support/sshd.js';

const site = makeSite(undefined, { type: 'puppet' });
const token = 'token-for-runs';
let servers, daemon;

test.before(async () => {
  // On the second machine, sh is bash, as on Red Hat.
  mkdirSync(site.path('bin'));
  symlinkSync('/bin/bash', site.path('bin/sh'));
  const settings = ['ROLE=good', `ROLE=bad PATH=${site.path('bin')}:/usr/bin:/bin`];
  servers = await Promise.all(settings.map((line) => startSshd(undefined, { config: [`SetEnv ${line}`] })));
  const [good, bad] = servers;
  const host = (name, { port, key, knownHosts }) =>
    `Host ${name}\nHostName 127.0.0.1\nPort ${port}\nIdentityFile ${key}\nUserKnownHostsFile ${knownHosts}\n`;
  const hosts = [
    host('good', good),
    host('bad', bad),
    host('stranger', { ...good, knownHosts: '/dev/null' }),
    host('down', { ...good, port: await freePort() }),
  ];
  writeFileSync(site.path('ssh_config'), hosts.join(''));
  mkdirSync(site.path('remote-tmp'));
  const run = { token, environments: 'production', targets: ['good', 'bad'] };
  site.configure({}, { tasks: { ssh: ['ssh', '-F', site.path('ssh_config')], tmpdir: site.path('remote-tmp'), run } });
  site.remote.commit('production', {
    ...modules,
    ...shellTask(
      'greet',
      `printf '%s' "$PT_word" | cat - "$PT__installdir/helper/files/a.txt" > "${site.root}/$ROLE"
      cat; [ "$ROLE" = good ] || exit 3`,
      { files: ['helper/files/a.txt'], parameters: { word: { type: 'String[1]' } } },
    ),
    ...shellTask('hang', `trap '' TERM; sleep 600 & echo $! > "${site.root}/$PT_name.$ROLE"; wait`),
    ...shellTask('service', `sleep 600 & echo "{\\"pid\\": $!}"`),
  });
  daemon = await startDaemon(undefined, site);
});
test.after.always(() => Promise.all([daemon, ...servers].map((server) => server?.stop())));

const leftovers = () => readdirSync(site.path('remote-tmp'));
const isRunning = (pid) => existsSync(`/proc/${pid}`) && !/\) Z/.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
const pidIn = (file) => until(() => Number(readFileSync(site.path(file), 'utf8')));

test.serial('a task runs on two sshds, and one that fails or cannot be reached holds up no other', async (t) => {
  const word = `it's "$(id)" \`id\` \\ %s ü\n`;
  const targets = 'good,bad,down,stranger';
  const { code, stdout } = await site.cli('task', 'run', 'demo::greet', '--targets', targets, `word=${word}`);
  const [good, bad, down, stranger] = JSON.parse(stdout).items;
  t.is(code, 1);
  t.like(good, { target: 'good', status: 'success', value: { word, _task: 'demo::greet' } });
  t.like(bad, { target: 'bad', status: 'failure', value: { word, _error: { details: { exit_code: 3 } } } });
  for (const role of ['good', 'bad']) t.is(readFileSync(site.path(role), 'utf8'), `${word}a\n`);
  t.regex(down.value._error.msg, /Connection refused/);
  t.regex(stranger.value._error.msg, /Host key verification failed/);
  t.deepEqual(leftovers(), []);
});

test.serial('the run route does the same', async (t) => {
  const request = { environment: 'production', targets: ['good', 'bad'], parameters: { word: 'hi' } };
  const { body } = await daemon.post('/tasks/demo/greet/run', request, { token });
  t.like(body.items, [{ status: 'success', value: { word: 'hi' } }, { status: 'failure' }]);
});

test.serial('at the time limit, the task and its children are killed and its files removed', async (t) => {
  const { stdout } = await site.cli('task', 'run', 'demo::hang', '-t', 'good,bad', '--timeout', '10', 'name=limit');
  for (const { target, value } of JSON.parse(stdout).items) {
    t.is(value._error.issue_code, 'TIMEOUT');
    const pid = await pidIn(`limit.${target}`);
    await until(() => !isRunning(pid) && leftovers().length === 0);
  }
});

test.serial('the same happens when gitroots itself is killed', async (t) => {
  const child = spawn(process.execPath, [bin, '-c', site.file, 'task', 'run', 'demo::hang', '-t', 'good', 'name=kill']);
  const pid = await pidIn('kill.good');
  t.true(isRunning(pid));
  child.kill('SIGKILL');
  await once(child, 'exit');
  await until(() => !isRunning(pid) && leftovers().length === 0);
});

test.serial('a service that a task starts neither holds up the result nor is killed', async (t) => {
  const { code, stdout } = await site.cli('task', 'run', 'demo::service', '--targets', 'good,bad');
  t.is(code, 0);
  for (const { value } of JSON.parse(stdout).items) {
    t.true(isRunning(value.pid));
    process.kill(value.pid);
  }
});

test("each file's uri, fetched from puppetserver, has the catalog's sha256 and size", async (t) => {
  const puppetserver = await startPuppetserver(site.dir);
  t.teardown(() => puppetserver.stop());
  const { files } = (await daemon.get('/tasks/kit/multi?environment=production')).body;
  t.is(files.length, 8);
  for (const { uri, sha256, size_bytes } of files) {
    const route = `${uri.path}?${new URLSearchParams(uri.params)}`;
    const { status, body } = await puppetserver.request('GET', route, { accept: 'application/octet-stream' });
    const fetched = [status, createHash('sha256').update(body).digest('hex'), Buffer.byteLength(body)];
    t.deepEqual(fetched, [200, sha256, size_bytes], route);
  }
});
