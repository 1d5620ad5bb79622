import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { makeCertificates } from '../../test/masters/support/certificates.js';
import { startSshd } from '../../test/masters/support/sshd.js';
import { startGitServer } from '../../test/support/git-server.js';
import { startSlowLink } from '../../test/support/slow-link.js';
import { quote, run } from './shell.js';

// Each serves the scenario's repositories behind a delay. It gives `urlOf(path)`, and `credentials` for gitroots; git
// and the peers get theirs from the shell that starts them.

export const roundTrip = 20;

export const sshdAbsent = () => {
  if (!existsSync('/usr/sbin/sshd')) return 'sshd is missing; run test/masters/setup';
  return process.getuid() === 0 ? undefined : 'needs root';
};

/** OpenSSH with its own choice of algorithms. After `tune()`, the peers share a connection too. */
export async function serveSsh(context) {
  const t = asTest(context);
  const sshd = await startSshd(t, { config: ['KexAlgorithms +curve25519-sha256'] });
  const { port } = await startSlowLink(t, sshd.port, roundTrip);
  writeFileSync(sshd.knownHosts, sshd.hostLine(undefined, port));
  const urlOf = (path) => `ssh://${sshd.user}@127.0.0.1:${port}${path}`;
  const ssh = `ssh -F /dev/null -i ${quote(sshd.key)} -o UserKnownHostsFile=${quote(sshd.knownHosts)}`;
  await exportFor(t, 'GIT_SSH_COMMAND', ssh);
  return {
    urlOf,
    credentials: [{ url: urlOf(''), ssh_key: sshd.key, known_hosts: sshd.knownHosts }],
    async tune() {
      const shared = `${ssh} -o ControlMaster=auto -o ControlPersist=yes -o ControlPath=${quote(join(context.root, 'master'))}`;
      await run(`${shared} ${urlOf('')} true`);
      t.teardown(() => run(`${shared} -O exit ${urlOf('')}`));
      await exportFor(t, 'GIT_SSH_COMMAND', shared);
    },
  };
}

/** git http-backend, with a token that is typed into the URL. */
export async function serveHttps(context) {
  const t = asTest(context);
  const { ca, tls } = makeCertificates(context.folder('certificates'));
  const login = 'deploy:token-of-the-benchmark';
  const server = await startGitServer(t, context.root, { login, tls });
  const { port } = await startSlowLink(t, new URL(server.url).port, roundTrip);
  await exportFor(t, 'GIT_SSL_CAINFO', ca);
  return {
    urlOf: (path) => `https://${login}@127.0.0.1:${port}${path.slice(context.root.length)}`,
    credentials: [{ url: `https://127.0.0.1:${port}`, ca }],
  };
}

const asTest = (context) => ({ teardown: (close) => context.closing({ close }) });

function exportFor(t, name, value) {
  t.teardown(() => run(`unset ${name}`));
  return run(`export ${name}=${quote(value)}`);
}
