import { fileURLToPath } from 'node:url';
import { readSecret } from '../config/secret.js';
import { registerSecret } from '../system/secrets.js';
import { userOf, type Address } from '../plan/address.js';
import { having, type Match } from './credentials.js';
import { shellQuote } from '../system/shell-quote.js';

/** How to open a connection that the remotes of one host and one set of credentials share. */
export interface SshLogin {
  /** Equal for those remotes, and for no others. */
  readonly id: string;
  readonly url: string;
  /** A line of shell: `ssh` and its options. */
  readonly command: string;
  readonly destination: readonly string[];
  readonly env: Readonly<Record<string, string | undefined>>;
  /** Those that the credentials name. */
  readonly files: readonly string[];
  /** Whether git would run its `core.sshCommand` in place of `command`. */
  readonly obeysGitConfig: boolean;
}

const plainSsh = /^\s*((?:\S*\/)?ssh)(\s.*)?$/s;
const askpass = fileURLToPath(new URL('../../bin/ssh-askpass', import.meta.url));

/** What makes git use the credentials that match an SSH remote. With none, ssh runs as the operator has set it up. */
export function sshEnvironment(address: Address, matches: readonly Match[]): Record<string, string> {
  registerSecret(userOf(address).password ?? '');
  if (matches.length === 0) return {};
  const key = having(matches, 'ssh_key');
  const knownHosts = having(matches, 'known_hosts')?.known_hosts;
  const user = address.userinfo === '' ? having(matches, 'user')?.user : undefined;
  const passphrase = key && readSecret(`credentials for ${key.url}`, undefined, key.passphrase_file);

  const options = ['StrictHostKeyChecking=yes', 'ServerAliveInterval=30'];
  // BatchMode would keep ssh from asking our helper too; the passphrase must never be offered as a password.
  options.push(
    ...(passphrase === undefined ? ['BatchMode=yes'] : ['BatchMode=no', 'PreferredAuthentications=publickey']),
  );
  // The operator's shared connection would be logged in with whichever key opened it.
  if (key?.ssh_key !== undefined)
    options.push(`IdentityFile=${file(key.ssh_key)}`, 'IdentitiesOnly=yes', 'ControlPath=none');
  if (knownHosts !== undefined) {
    options.push(`UserKnownHostsFile=${file(knownHosts)}`, 'GlobalKnownHostsFile=/dev/null', 'UpdateHostKeys=no');
  }
  if (user !== undefined) options.push(`User=${JSON.stringify(user)}`);

  return {
    GIT_SSH_COMMAND: withOptions(operatorsCommand(), options.map((option) => `-o ${shellQuote(option)}`).join(' ')),
    ...(passphrase !== undefined && {
      GITROOTS_SSH_PASSPHRASE: passphrase,
      SSH_ASKPASS: askpass,
      SSH_ASKPASS_REQUIRE: 'force',
      DISPLAY: process.env.DISPLAY ?? 'none', // Before 8.4, OpenSSH uses the helper only if this is set.
    }),
  };
}

/** Gives nothing if git runs another program than `ssh`: a wrapper may not expect a connection that stays. */
export function sshLogin(
  url: string,
  address: Address,
  matches: readonly Match[],
  env: SshLogin['env'],
): SshLogin | undefined {
  const command = env.GIT_SSH_COMMAND ?? operatorsCommand();
  if (!plainSsh.test(command)) return undefined;
  const { user } = userOf(address);
  // As git passes it: an alias in the ssh config may have capitals.
  const host = url.split(/[@:/]/).find((part) => part !== user && part.toLowerCase() === address.host) ?? address.host;
  const destination = [
    ...(address.port ? ['-p', address.port] : []),
    '--',
    (user && `${user}@`) + host.replace(/[[\]]/g, ''),
  ];
  const key = having(matches, 'ssh_key');
  return {
    id: JSON.stringify([command, destination]),
    url,
    command,
    destination,
    env,
    files: [key?.ssh_key, key?.passphrase_file, having(matches, 'known_hosts')?.known_hosts].flatMap(
      (one) => one ?? [],
    ),
    obeysGitConfig: matches.length === 0 && !process.env.GIT_SSH_COMMAND,
  };
}

/** What runs a login's `ssh` with these options too. */
export function sshArguments({ command, destination }: SshLogin, options: string): string[] {
  return ['/bin/sh', '-c', `exec ${withOptions(command, options)} "$@"`, 'ssh', ...destination];
}

/** ssh takes the first value of each option, so ours go in front of the operator's. */
export function withOptions(command: string, options: string): string {
  const [, program, rest = ''] = plainSsh.exec(command) ?? [];
  return program === undefined ? `${command} ${options}` : `${program} ${options}${rest}`;
}

function operatorsCommand(): string {
  const { GIT_SSH_COMMAND, GIT_SSH } = process.env;
  return GIT_SSH_COMMAND || (GIT_SSH ? shellQuote(GIT_SSH) : 'ssh');
}

/** ssh splits a value at spaces, and expands `%`. */
function file(path: string): string {
  return JSON.stringify(path.replaceAll('%', '%%'));
}
