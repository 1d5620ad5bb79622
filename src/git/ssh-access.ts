import { fileURLToPath } from 'node:url';
import { readSecret } from '../config/secret.js';
import { registerSecret } from '../system/secrets.js';
import { userOf, type Address } from '../plan/address.js';
import { having, type Match } from './credentials.js';
import { shellQuote } from '../system/shell-quote.js';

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
  // A shared connection would be logged in with whichever key opened it.
  if (key?.ssh_key !== undefined)
    options.push(`IdentityFile=${file(key.ssh_key)}`, 'IdentitiesOnly=yes', 'ControlPath=none');
  if (knownHosts !== undefined) {
    options.push(`UserKnownHostsFile=${file(knownHosts)}`, 'GlobalKnownHostsFile=/dev/null', 'UpdateHostKeys=no');
  }
  if (user !== undefined) options.push(`User=${JSON.stringify(user)}`);

  return {
    GIT_SSH_COMMAND: sshCommand(options.map((option) => `-o ${shellQuote(option)}`).join(' ')),
    ...(passphrase !== undefined && {
      GITROOTS_SSH_PASSPHRASE: passphrase,
      SSH_ASKPASS: askpass,
      SSH_ASKPASS_REQUIRE: 'force',
      DISPLAY: process.env.DISPLAY ?? 'none', // Before 8.4, OpenSSH uses the helper only if this is set.
    }),
  };
}

/** The operator's own command is kept. ssh takes the first value of each option, so ours go in front of theirs. */
function sshCommand(options: string): string {
  const { GIT_SSH_COMMAND, GIT_SSH } = process.env;
  const command = GIT_SSH_COMMAND || (GIT_SSH ? shellQuote(GIT_SSH) : 'ssh');
  const [, program, rest] = /^\s*((?:\S*\/)?ssh)(\s.*)$/s.exec(command) ?? [];
  return program === undefined ? `${command} ${options}` : `${program} ${options}${rest}`;
}

/** ssh splits a value at spaces, and expands `%`. */
function file(path: string): string {
  return JSON.stringify(path.replaceAll('%', '%%'));
}
