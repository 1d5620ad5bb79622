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
const urlForm = new RegExp(
  String.raw`^(?<scheme>https?|ssh|git\+ssh|ssh\+git|git)://(?:(?<userinfo>[^/]*)@)?${host}?(?::(?<port>\d*))?(?<path>/.*)?$`,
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
