import type { Config } from '../config/schema.js';
import { Failure } from '../system/errors.js';
import { isHttp, isLocal, parseAddress, userOf, type Address } from '../plan/address.js';
import { credentialsFor } from './credentials.js';
import { httpEnvironment, tokenFirst } from './http-access.js';
import { sshEnvironment, sshLogin, type SshLogin } from './ssh-access.js';

/** How git reaches one remote. */
export interface Access {
  /** Safe in a process list, a log and a file: it holds no password or token. */
  readonly url: string;
  /** For each git process that talks to the remote; `undefined` takes a variable out. */
  readonly env: Readonly<Record<string, string | undefined>>;
  /** Present if the remote may use a shared SSH connection. */
  readonly ssh?: SshLogin;
  /** For HTTPS: the `GIT_CONFIG_PARAMETERS` with which git sends the token before the server asks for it. */
  readonly tokenFirst?: string;
  /** The access to a URL that this remote's content names. It throws if that URL is not to be trusted. */
  onward(url: string): Access;
}

// With these and no terminal, neither git nor ssh can ask a person, and an unknown host key is refused.
const noPrompts = { SSH_ASKPASS: undefined, SSH_ASKPASS_REQUIRE: 'never', GCM_INTERACTIVE: 'never' };

/** `parent` is the remote whose content named this one. It throws if the remote is not to be trusted. */
export function accessTo(config: Config, remote: string, parent?: string): Access {
  if (parent !== undefined) checkTrust(remote, parent);
  const url = publicUrl(remote);
  return { url, ...wayTo(config, remote, url), onward: (named) => accessTo(config, named, url) };
}

/** A remote without the password or token that was typed into it. Mirrors and layers know it by this. */
export function publicUrl(remote: string): string {
  const address = parseAddress(remote);
  if (address === undefined)
    return remote.replace(/(:\/\/).*@/s, (all, start: string) => (isLocal(remote) ? all : start));
  if (address.userinfo === '') return remote;
  const kept = isHttp(address) ? '' : `${address.userinfo.split(':')[0]}@`;
  return remote.replace(`${address.userinfo}@`, () => kept);
}

function wayTo(config: Config, remote: string, url: string): Pick<Access, 'env' | 'ssh' | 'tokenFirst'> {
  const address = parseAddress(remote);
  if (address === undefined || address.scheme === 'git') return { env: noPrompts };
  const matches = credentialsFor(config, address);
  if (address.scheme === 'ssh') {
    const env = { ...noPrompts, ...sshEnvironment(address, matches) };
    return { env, ssh: config.ssh_sharing ? sshLogin(url, address, matches, env) : undefined };
  }
  const env = httpEnvironment(address.userinfo === '' ? (asTyped(config, remote) ?? address) : address, matches);
  return { env: { ...noPrompts, ...env }, tokenFirst: address.scheme === 'https' ? tokenFirst(url, env) : undefined };
}

/** Layers record only the public URL, so what the operator typed into a source is looked up again. */
function asTyped(config: Config, url: string): Address | undefined {
  const typed = Object.values(config.targets)
    .flatMap((target) => target.sources)
    .find(({ remote }) => remote !== url && publicUrl(remote) === url);
  return typed && parseAddress(typed.remote);
}

/** Whoever can push chooses these URLs. They must not read this machine's repositories, or run a program. */
function checkTrust(remote: string, parent: string): void {
  const refuse = (reason: string): never => {
    const name = JSON.stringify(publicUrl(remote));
    throw new Failure('remote_untrusted', `${publicUrl(parent)} names the remote ${name}, which ${reason}.`);
  };
  if (remote === '' || /^-|\p{Cc}/u.test(remote)) refuse('is no URL. Correct it in that repository');
  if (isLocal(remote)) {
    if (!isLocal(parent)) refuse('is a local path. Only a local repository may name one; use an SSH or HTTPS URL');
    return;
  }
  const address = parseAddress(remote);
  // git decodes an SSH URL before it splits it, so an odd user name could hide another host.
  const plain =
    address !== undefined &&
    address.host !== '' &&
    (isHttp(address) || (/^(\w[\w.+@-]*)?$/.test(userOf(address).user) && !/^\/?-|@\[/.test(address.path)));
  if (!plain) refuse('is not a plain SSH, HTTP(S) or git:// URL. Correct it in that repository');
}
