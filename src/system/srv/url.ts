import { srvService, type Server, type Service, type ServiceOptions } from './service.js';

/**
 * The servers that a URL stands for. With `+srv` in its scheme these are the records of `_<label>._tcp.<host>`, and its
 * own host and port are the fallback; any other URL stands for that host and port alone.
 */
export function serviceOfUrl(url: URL, label: string, defaultPort: number, options?: ServiceOptions): Service {
  const plain: Server = { host: url.hostname, port: url.port === '' ? defaultPort : Number(url.port) };
  if (url.protocol.endsWith('+srv:')) return srvService(`_${label}._tcp.${url.hostname}`, plain, options);
  return { all: () => Promise.resolve([plain]), first: (use) => use(plain) };
}
