import { publicUrl } from '../../../git/access.js';
import { isHttp, parseAddress } from '../../../plan/address.js';
import type { Credential } from '../../../config/sections/credentials.js';
import { textOf, type Named, type Note, type Remote } from './options.js';

/** One entry for each URL that needs one. */
export function credentialsOf(remotes: readonly Named[], note: Note): Credential[] | undefined {
  const byUrl = new Map<string, Credential>();
  const logins = new Map<string, string>();
  for (const [name, remote] of remotes) {
    const url = publicUrl(remote.url);
    const keys = ['user', 'password', 'privkey', 'passphrase', 'ssl_verify', 'proxy'];
    const login = JSON.stringify([remote.url, ...keys.map((key) => remote.option(key))]);
    if (byUrl.has(url)) {
      if (logins.get(url) !== login)
        note(`The credentials of ${name} were not carried over: an earlier entry for its URL has others.`);
      continue;
    }
    const credential = credentialOf(name, remote, note);
    if (credential) byUrl.set(url, credential);
    logins.set(url, login);
  }
  return byUrl.size > 0 ? [...byUrl.values()] : undefined;
}

/** How gitroots reaches a remote. A secret is never copied: the entry names a file, and a note says what goes in it. */
function credentialOf(name: string, remote: Remote, note: Note): Credential | undefined {
  const address = parseAddress(remote.url);
  const option = (key: string): string | undefined => textOf(remote.option(key));
  const label = (key: string): string => (key in remote.own ? `${key} of ${name}` : `${remote.role}_${key}`);
  const secretFile = (what: string, ending: string): string => {
    const file = `/etc/gitroots/${name}.${ending}`;
    note(`${what} was not copied. Put it in ${file}, with mode 0600.`);
    return file;
  };
  const http = address !== undefined && isHttp(address);
  const ssh = address?.scheme === 'ssh';
  const unused = [
    ...(http ? [] : ['user', 'password', 'ssl_verify', 'proxy']),
    ...(ssh ? [] : ['privkey', 'passphrase']),
  ];
  for (const key of unused) {
    if (key in remote.own) note(`${label(key)} was not carried over, as it does not apply to that kind of URL.`);
  }

  const entry: Omit<Credential, 'url'> = {};
  if (ssh) {
    entry.ssh_key = option('privkey');
    if (entry.ssh_key && option('passphrase')) entry.passphrase_file = secretFile(label('passphrase'), 'passphrase');
    note(`The host key of ${address.host} must be in the known_hosts of the user that runs gitroots.`);
  } else if (http) {
    const [typedUser, ...typedPassword] = address.userinfo.split(':');
    if (option('password')) {
      entry.user = option('user');
      entry.token_file = secretFile(label('password'), 'token');
    } else if (address.userinfo !== '') {
      // Either half may be the token, so a name is kept only beside a real password.
      const named = typedPassword.join(':') !== '' && typedPassword[0] !== 'x-oauth-basic';
      entry.user = named ? decoded(typedUser ?? '') || undefined : undefined;
      entry.token_file = secretFile(`The password or token in the URL of ${name}`, 'token');
    } else entry.user = option('user');
    const verify = remote.option('ssl_verify');
    if (verify === false || verify === 0) entry.ssl_verify = false;
    const proxy = option('proxy');
    entry.proxy = proxy?.replace(/^([a-z0-9]+:\/\/)?.*@/is, '$1');
    if (entry.proxy !== proxy) note(`The user and password in ${label('proxy')} were not copied. Add them to "proxy".`);
  }
  return Object.values(entry).some((value) => value !== undefined)
    ? { url: publicUrl(remote.url), ...entry }
    : undefined;
}

function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}
