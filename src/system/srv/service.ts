import { Failure, errorCode, messageOf } from '../errors.js';
import { orderRecords, type Server, type SrvRecord } from './order.js';
import { configuredResolvers, querySrv } from './query.js';

export type { Server } from './order.js';

/** The servers behind one SRV name. Keep it for long: it holds the answer for its TTL, and the server that worked. */
export interface Service {
  /**
   * Every server of every priority, in the order to try them; with no record, the fallback. Throws `dns_failed` if
   * DNS has never answered, and `srv_no_service` if the domain says that it has no such service.
   */
  all(): Promise<Server[]>;
  /** Calls `use` with one server after another, for as long as it throws `Unreachable`. */
  first<T>(use: (server: Server) => Promise<T>): Promise<T>;
}

export interface ServiceOptions {
  /** Addresses, with or without a port. By default `GITROOTS_DNS_SERVER`, or else the system's. */
  readonly resolvers?: readonly string[];
  readonly random?: () => number;
  /** A clock in milliseconds. */
  readonly now?: () => number;
}

/** No connection came about, so another server may be tried. */
export class Unreachable extends Failure {
  constructor(message: string, options?: ErrorOptions) {
    super('server_unreachable', message, options);
  }
}

/** `name` is in full, such as `_x-puppet._tcp.example.com`. */
export function srvService(name: string, fallback: Server, options: ServiceOptions = {}): Service {
  const { resolvers, random, now = () => performance.now() } = options;
  let known: { records: readonly SrvRecord[]; until: number } | undefined;
  let working: string | undefined;

  async function lookUp(): Promise<readonly SrvRecord[]> {
    if (known && now() < known.until) return known.records;
    try {
      const { records, ttl } = await querySrv(name.replace(/\.$/, ''), resolvers ?? configuredResolvers());
      known = { records, until: now() + ttl * 1000 };
    } catch (error) {
      // While DNS is down, its last answer is the best there is (RFC 8767).
      if (!known || errorCode(error) !== 'dns_failed') throw error;
    }
    return known.records;
  }

  async function all(): Promise<Server[]> {
    const records = await lookUp();
    if (records.length === 0) return [fallback];
    const usable = records.filter(({ host }) => host !== '.' && host !== '');
    if (usable.length === 0) {
      throw new Failure('srv_no_service', `DNS says that there is no such service: the target of ${name} is ".".`);
    }
    const servers = new Map(
      orderRecords(usable, random).map(({ host, port }) => [address({ host, port }), { host, port }]),
    );
    const rank = (server: Server): number => (address(server) === working ? 0 : 1);
    return [...servers.values()].sort((a, b) => rank(a) - rank(b));
  }

  async function first<T>(use: (server: Server) => Promise<T>): Promise<T> {
    const reasons: string[] = [];
    const servers = await all().catch((error: unknown) => {
      if (errorCode(error) !== 'dns_failed') throw error;
      reasons.push(messageOf(error));
      return [fallback];
    });
    for (const server of servers) {
      try {
        const result = await use(server);
        working = address(server);
        return result;
      } catch (error) {
        if (!(error instanceof Unreachable)) throw error;
        reasons.push(error.message);
      }
    }
    working = undefined;
    throw new Unreachable(`No server of ${name} can be reached:\n${reasons.join('\n')}`);
  }

  return { all, first };
}

export function address({ host, port }: Server): string {
  return `${host}:${port}`;
}

/** Without the brackets that a URL puts around an IPv6 address. */
export function hostOf({ host }: Server): string {
  return host.replace(/^\[|\]$/g, '');
}
