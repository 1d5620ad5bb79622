import { unescape } from 'node:querystring';

/** A remote that is reached over the network, or a prefix of some. */
export interface Address {
  /** Lower case. `git@host:path` is `ssh`. */
  readonly scheme: string;
  /** Lower case; empty in a prefix that stands for a whole scheme. */
  readonly host: string;
  /** Empty for the scheme's usual port. */
  readonly port: string;
  /** Still percent-encoded, and without its `@`. */
  readonly userinfo: string;
  readonly path: string;
}

const usualPorts: Readonly<Record<string, string>> = { http: '80', https: '443', ssh: '22', git: '9418' };
const host = String.raw`(?<host>\[[0-9a-f:.]+\]|[\p{L}\p{N}_][\p{L}\p{N}_.-]*)`;
// People paste passwords that hold a slash. That reading comes last, as `host:8080/a@b` is a port and a path.
const userinfo = '(?:(?<userinfo>[^/]*|[^/:@]*:[^@]*)@)??';
const urlForm = new RegExp(
  String.raw`^(?<scheme>https?|ssh|git\+ssh|ssh\+git|git)://${userinfo}${host}?(?::(?<port>\d*))?(?<path>/.*)?$`,
  'iu',
);
const scpForm = new RegExp(String.raw`^(?:(?<userinfo>[^/:@]+)@)?${host}:(?!:|//)(?<path>.*)$`, 'iu');

/** Gives nothing for a local path, for a remote helper such as `ext::`, and for a host that is not plainly one. */
export function parseAddress(url: string): Address | undefined {
  const parts = (urlForm.exec(url) ?? scpForm.exec(url))?.groups;
  if (parts === undefined) return undefined;
  const typed = parts.scheme?.toLowerCase() ?? 'ssh';
  const scheme = typed.includes('ssh') ? 'ssh' : typed;
  const port = parts.port ? String(Number(parts.port)) : '';
  return {
    scheme,
    host: parts.host?.toLowerCase() ?? '',
    port: port === usualPorts[scheme] ? '' : port,
    userinfo: parts.userinfo ?? '',
    path: parts.path ?? '',
  };
}

export function isHttp(address: Address): boolean {
  return address.scheme === 'http' || address.scheme === 'https';
}

/** As git decides: a colon before any slash makes a URL. */
export function isLocal(url: string): boolean {
  return /^file:\/\//i.test(url) || !/^[^/]+:/.test(url);
}

/** Whether `prefix` covers `address`: scheme, host and port are equal, and its path is whole segments of the other. */
export function covers(prefix: Address, address: Address): boolean {
  if (prefix.scheme !== address.scheme) return false;
  if (prefix.host === '') return true;
  if (prefix.host !== address.host || prefix.port !== address.port) return false;
  const users = [prefix, address].map((each) => userOf(each).user);
  if (prefix.scheme === 'ssh' && !users.includes('') && users[0] !== users[1]) return false;
  const wanted = pathSegments(prefix);
  const found = pathSegments(address);
  // Servers differ in how they read `..`, backslashes and twice-encoded text, so such a path may end up anywhere.
  if (wanted.length > 0 && found.some((name) => /^\.\.|[\\%]/.test(name))) return false;
  return wanted.every((name, at) =>
    at < wanted.length - 1 ? name === found[at] : withoutGit(name) === withoutGit(found[at] ?? ''),
  );
}

export function pathSegments(address: Address): string[] {
  return unescape(address.path)
    .split('/')
    .filter((name) => name !== '' && name !== '.');
}

export function userOf(address: Address): { readonly user: string; readonly password?: string } {
  const [user = '', ...rest] = address.userinfo.split(':');
  return { user: unescape(user), password: rest.length > 0 ? unescape(rest.join(':')) : undefined };
}

/** Forges serve `repo` and `repo.git` as one. */
export function withoutGit(path: string): string {
  return path.replace(/\/+$/, '').replace(/(?<=[^/])\.git$/, '');
}
