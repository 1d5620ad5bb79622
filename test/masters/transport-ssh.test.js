import { spawnSync } from 'node:child_process';
import { chmodSync, chownSync, copyFileSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import test from 'ava';
import { commandLines, filesHolding, listen, setEnv } from '../support/git-server.js';
import { until } from '../support/scratch.js';
import { actions, makeSite } from '../support/site.js';
import { makeKey, startSshd } from './support/sshd.js';

async function served(t) {
  const site = makeSite(t);
  site.remote.commit('main', { 'states/a.sls': 'one' });
  const sshd = await startSshd(t);
  const use = (keys, remote = sshd.url(site.remote.path)) => {
    const credentials = keys && [
      { url: `ssh://127.0.0.1:${sshd.port}`, ssh_key: sshd.key, known_hosts: sshd.knownHosts, ...keys },
    ];
    site.configure({ sources: [{ remote }] }, { credentials });
  };
  return { site, sshd, use, error: async () => (await site.sync()).errors[0] };
}

test('SSH syncs; a wrong key, an unknown and a changed host key each have their own message', async (t) => {
  const { site, sshd, use, error } = await served(t);
  const oddName = site.path("the 100% key's copy");
  copyFileSync(sshd.key, oddName);
  use({ ssh_key: oddName });
  t.deepEqual(actions(await site.sync()), { base: 'created' });
  site.remote.commit('main', { 'states/a.sls': 'two' });
  t.deepEqual(actions(await site.push('main')), { base: 'updated' });

  const stranger = makeKey(site.path('stranger'));
  const expect = async (code, message) => {
    const problem = await error();
    t.is(problem.code, code, problem.message);
    t.regex(problem.message, message);
    t.is(site.read('base/states/a.sls'), 'two');
  };
  use({ ssh_key: stranger });
  await expect('ssh_key_refused', /refused the SSH key/);
  chmodSync(oddName, 0o644);
  use({ ssh_key: oddName });
  await expect('ssh_key_unusable', /chmod 600/);
  use({ ssh_key: 'no-such-key' });
  await expect('ssh_key_unusable', /no-such-key/);

  use({ known_hosts: 'hosts' });
  writeFileSync(site.path('hosts'), '');
  await expect('host_key_unknown', new RegExp(`ssh-keyscan -p ${sshd.port} 127.0.0.1`));
  t.is(readFileSync(site.path('hosts'), 'utf8'), '');
  writeFileSync(site.path('hosts'), sshd.hostLine(stranger));
  await expect('host_key_changed', /host key has changed/);

  use({}, sshd.url('/no/such.git'));
  await expect('repository_not_found', /no such repository/);
  use({});
  await sshd.stop();
  await expect('remote_unreachable', /Connection refused/);
});

test('a key with a passphrase works with passphrase_file, and is never prompted for', async (t) => {
  const { site, sshd, use, error } = await served(t);
  const key = makeKey(site.path('locked'), 'open sesame');
  sshd.authorize(key);
  use({ ssh_key: key });
  t.like(await error(), { code: 'ssh_key_refused' });
  use({ ssh_key: key, passphrase_file: 'word', user: sshd.user }, `ssh://127.0.0.1:${sshd.port}${site.remote.path}`);
  writeFileSync(site.path('word'), 'open barley\n');
  t.like(await error(), { code: 'ssh_key_refused' });
  writeFileSync(site.path('word'), 'open sesame\n');
  t.is(await error(), undefined);
  t.deepEqual(filesHolding(site.root, 'sesame'), [site.path('word')]);
});

test.serial("the operator's GIT_SSH_COMMAND and ssh config work, and credentials overrule them", async (t) => {
  const { site, sshd, use, error } = await served(t);
  const lines = [
    'Host forge',
    'HostName 127.0.0.1',
    `Port ${sshd.port}`,
    `IdentityFile ${sshd.key}`,
    `UserKnownHostsFile ${sshd.knownHosts}`,
  ];
  writeFileSync(site.path('ssh_config'), lines.join('\n'));
  setEnv(t, { GIT_SSH_COMMAND: `ssh -F ${site.path('ssh_config')} -o StrictHostKeyChecking=no` });
  const remote = `forge:${site.remote.path}`;
  use(undefined, remote);
  t.is(await error(), undefined);
  use({ url: 'forge:' }, remote);
  t.is(await error(), undefined);
  use({ url: 'forge:', known_hosts: 'empty' }, remote);
  t.like(await error(), { code: 'host_key_unknown' });
});

test('with no credentials at all, an unknown host is refused, not asked about', async (t) => {
  const { use, error } = await served(t);
  use(undefined);
  t.like(await error(), { code: 'host_key_unknown' });
});

test('an SSH server that hangs is given up, and leaves no process', async (t) => {
  const site = makeSite(t);
  const port = await listen(t, createServer());
  site.configure({ sources: [{ remote: `ssh://git@127.0.0.1:${port}/hangs.git` }] }, { git_timeout: 3 });
  const running = () => commandLines().filter((line) => line.includes('hangs.git'));
  const run = site.sync();
  await until(() => running().some((line) => /^\S*ssh /.test(line)));
  t.like((await run).errors[0], { code: 'remote_timeout' });
  await until(() => running().length === 0);
});

test("another user's repository names the setting that trusts it, if git refuses it", async (t) => {
  const site = makeSite(t);
  site.remote.commit('main', { 'states/a.sls': 'one' });
  chownSync(site.remote.path, 65534, 65534);
  const { errors } = await site.sync();
  // Some versions of git serve such a repository, as a fetch runs nothing in it.
  if (spawnSync('git', ['ls-remote', site.remote.path], { cwd: '/' }).status === 0) return t.deepEqual(errors, []);
  const [{ code, message }] = errors;
  t.is(code, 'dubious_ownership');
  t.true(message.includes(`safe.directory '${site.remote.path}'`));
});
