import { BlockList, isIP } from 'node:net';

type Variables = Readonly<Record<string, string | undefined>>;

/** The proxy that the environment names for a URL. It takes the variables in every form that git takes. */
export function proxyFromEnvironment(url: URL, variables: Variables = process.env): string | undefined {
  const read = (name: string): string => (variables[name] ?? variables[name.toUpperCase()] ?? '').trim();
  const name = [...(url.protocol === 'https:' ? ['https_proxy'] : []), 'http_proxy', 'all_proxy'].find(read);
  const exceptions = read('no_proxy')
    .toLowerCase()
    .split(/[\s,]+/);
  if (name === undefined || exceptions.some((entry) => covers(entry, url))) return undefined;
  const value = read(name).replace(/^socks5h:/i, 'socks5:');
  // 1080 is git's port for a proxy that is given with none.
  const proxy = value.includes('://')
    ? value
    : `http://${value.replace(/\/$/, '')}${/:\d+\/?$/.test(value) ? '' : ':1080'}`;
  if (/^(https?|socks5?):/i.test(proxy) && URL.canParse(proxy)) return proxy;
  // The value is not quoted, as it may hold a password.
  throw new Error(`the variable ${name} must be host:port, or a URL that starts with http://, https:// or socks5://`);
}

/** An entry of `no_proxy` is `*`, an address, a range such as `10.0.0.0/8`, or a domain. It may have a port. */
function covers(entry: string, url: URL): boolean {
  const bare = (host: string): string => host.replace(/^\[(.*)\]$/, '$1').replace(/\.$/, '');
  const [, place = entry, port] = /^(\[.*\]|[^:]*):(\d+)$/.exec(entry) ?? [];
  if (port !== undefined && port !== (url.port || (url.protocol === 'https:' ? '443' : '80'))) return false;
  const [name = '', bits] = place.split('/');
  const [host, wanted] = [bare(url.hostname), bare(name).replace(/^\*?\./, '')];
  if (isIP(wanted) === 0) return wanted === '*' || host === wanted || (isIP(host) === 0 && host.endsWith(`.${wanted}`));

  const [family, allBits] = isIP(wanted) === 4 ? (['ipv4', 32] as const) : (['ipv6', 128] as const);
  if (!/^\d+$/.test(bits ?? '0') || Number(bits) > allBits) return false;
  const range = new BlockList();
  range.addSubnet(wanted, Number(bits ?? allBits), family);
  return range.check(host, family);
}
