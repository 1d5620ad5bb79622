import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { freePort, scratch, until } from '../../support/scratch.js';

/** Writes a new private key at `path`, with its public half beside it, and gives `path`. */
export function makeKey(path, passphrase = '') {
  execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-a', '1', '-N', passphrase, '-C', 'test', '-f', path]);
  return path;
}

/**
 * OpenSSH on a free port of 127.0.0.1, which lets `key` log in as the current user. `config` adds lines to its
 * sshd_config. It ends with the test; without `t`, call `stop`.
 */
export async function startSshd(t, { config = [] } = {}) {
  const root = scratch(t);
  const port = await freePort();
  const publicHalf = (key) => readFileSync(`${key}.pub`, 'utf8');
  const hostKey = makeKey(join(root, 'host_key'));
  const sshd = {
    host: '127.0.0.1',
    port,
    user: userInfo().username,
    key: makeKey(join(root, 'client_key')),
    knownHosts: join(root, 'known_hosts'),
    log: '',
    url: (path) => `ssh://${sshd.user}@127.0.0.1:${port}${path}`,
    authorize: (key) => writeFileSync(join(root, 'authorized_keys'), publicHalf(key), { flag: 'a' }),
    /** A known_hosts line that gives `key` as this server's, on the port `at`. */
    hostLine: (key = hostKey, at = port) => `[127.0.0.1]:${at} ${publicHalf(key)}`,
    logins: () => sshd.log.match(/^Accepted publickey/gm)?.length ?? 0,
    /** The processes that serve its open connections. */
    connections: () =>
      (readFileSync(`/proc/${child.pid}/task/${child.pid}/children`, 'utf8').match(/\d+/g) ?? []).map(Number),
    /** Closes the open connections. */
    hangUp: () => spawnSync('sh', ['-c', 'kill "$@"', 'sh', ...sshd.connections().map(String)]),
    async stop() {
      if (child.exitCode === null && child.signalCode === null) sshd.hangUp();
      if (child.exitCode === null && child.signalCode === null && child.kill()) await once(child, 'exit');
    },
  };
  sshd.authorize(sshd.key);
  writeFileSync(sshd.knownHosts, sshd.hostLine());
  const lines = [
    ...config,
    `ListenAddress 127.0.0.1:${port}`,
    `HostKey ${hostKey}`,
    `AuthorizedKeysFile ${join(root, 'authorized_keys')}`,
    'PidFile none',
    'StrictModes no',
    'UsePAM yes', // Without it, sshd refuses an account that has no password.
    'PasswordAuthentication no',
    'KbdInteractiveAuthentication no',
    'KexAlgorithms curve25519-sha256',
    'MaxStartups 100',
    `SetEnv HOME=${root}`, // The user's .bashrc stays out of it.
    'AcceptEnv GIT_PROTOCOL',
  ];
  writeFileSync(join(root, 'sshd_config'), `${lines.join('\n')}\n`);
  mkdirSync('/run/sshd', { recursive: true });
  const child = spawn('/usr/sbin/sshd', ['-D', '-e', '-f', join(root, 'sshd_config')], {
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  child.stderr.on('data', (chunk) => (sshd.log += chunk));
  t?.teardown(() => sshd.stop());
  await until(() => sshd.log.includes('Server listening') || child.exitCode !== null, 'sshd');
  if (child.exitCode !== null) throw new Error(`sshd did not start: ${sshd.log}`);
  return sshd;
}
