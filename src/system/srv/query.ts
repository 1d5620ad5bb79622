import { randomInt } from 'node:crypto';
import { getServers } from 'node:dns';
import { isIP } from 'node:net';
import { RECURSION_DESIRED, type DecodedPacket } from 'dns-packet';
import { Failure, UsageError, messageOf } from '../errors.js';
import { exchange } from './exchange.js';
import type { Server, SrvRecord } from './order.js';

export interface SrvAnswer {
  /** Empty if the name has none. */
  readonly records: readonly SrvRecord[];
  /** For how many seconds it holds. */
  readonly ttl: number;
}

const rcodes = ['NOERROR', 'FORMERR', 'SERVFAIL', 'NXDOMAIN', 'NOTIMP', 'REFUSED'];
const rounds = 2;

/** Asks each resolver in turn until one knows. Node's own `resolveSrv` would hide the TTL. */
export async function querySrv(name: string, resolvers: readonly string[]): Promise<SrvAnswer> {
  const reasons = new Map<string, string>();
  for (const resolver of Array.from({ length: rounds }, () => resolvers).flat()) {
    const server = parseResolver(resolver);
    try {
      const questions = [{ type: 'SRV' as const, name }];
      return read(await exchange(server, { type: 'query', id: randomInt(65536), flags: RECURSION_DESIRED, questions }));
    } catch (error) {
      reasons.set(resolver, `${resolver}: ${messageOf(error)}`);
    }
  }
  throw new Failure(
    'dns_failed',
    `Cannot look up the SRV records of ${name} (${[...reasons.values()].join('; ')}). Check the DNS servers.`,
  );
}

export function configuredResolvers(): string[] {
  return process.env.GITROOTS_DNS_SERVER?.match(/[^\s,]+/g) ?? getServers();
}

function parseResolver(text: string): Server {
  if (isIP(text)) return { host: text, port: 53 };
  const [, host = '', port = '53'] = /^\[(.+)\](?::(\d+))?$/.exec(text) ?? /^(.+):(\d+)$/.exec(text) ?? [];
  if (isIP(host) && Number(port) > 0 && Number(port) < 65536) return { host, port: Number(port) };
  throw new UsageError(
    'dns_server_invalid',
    `GITROOTS_DNS_SERVER: "${text}" must be an IP address with or without a port, such as 192.0.2.53:5353.`,
  );
}

function read({ flags = 0, answers = [], authorities = [] }: DecodedPacket): SrvAnswer {
  const rcode = rcodes[flags & 0xf] ?? `error ${flags & 0xf}`;
  if (rcode !== 'NOERROR' && rcode !== 'NXDOMAIN') throw new Error(rcode);
  const records = answers
    .flatMap((answer) => (answer.type === 'SRV' ? [answer.data] : []))
    .map(({ target, port, priority = 0, weight = 0 }) => ({ host: target, port, priority, weight }));
  // An alias on the way may expire first. "No record" holds for as long as the zone's SOA says (RFC 2308).
  const ttls = (records.length > 0 ? answers : authorities).flatMap((record) => {
    if (record.type === 'SOA') return [record.ttl ?? 0, record.data.minimum ?? 0];
    return record.type === 'SRV' || record.type === 'CNAME' ? [record.ttl ?? 0] : [];
  });
  return { records, ttl: ttls.length > 0 ? Math.min(...ttls) : 0 };
}
