import { isIP } from 'node:net';
import { connect, type NatsConnection } from '@nats-io/transport-node';
import type { FleetConfig } from '../../config/sections/fleet.js';
import { errorCode, messageOf } from '../../system/errors.js';
import { Unreachable, address, hostOf, type Server, type Service } from '../../system/srv/service.js';
import { serviceOfUrl } from '../../system/srv/url.js';
import { readCredentials } from './credentials.js';
import { awaitGreeting } from './greeting.js';

const connectLimitMs = 3000;

export interface Connector {
  /** Connects to the first server that answers, or throws `Unreachable`. */
  connect(): Promise<NatsConnection>;
  /** Puts the server of the last connection behind all others. */
  shun(): void;
}

interface Choice {
  readonly service: Service;
  readonly secure: boolean;
  /** The name to look for in its certificate, if not its own. */
  readonly name?: string;
}

export function createConnector(fleet: FleetConfig): Connector {
  const configured = fleet.servers.map(choiceOf);
  const shunned = new Set<string>();
  let learned: Choice[] = [];
  let last = '';

  async function attempt(choice: Choice, server: Server): Promise<NatsConnection> {
    if (shunned.has(address(server))) throw new Unreachable('');
    const name = choice.name ?? hostOf(server);
    const nats = await connectTo(server, choice.secure, name, fleet);
    // A server names the others of its cluster, by address.
    const others = (nats.info?.connect_urls ?? []).map((url) => `nats://${url}`).filter((url) => URL.canParse(url));
    learned = others.map((url) => ({ ...choiceOf(url), secure: choice.secure, name: isIP(name) ? undefined : name }));
    last = address(server);
    return nats;
  }

  async function connectAny(): Promise<NatsConnection> {
    const reasons: string[] = [];
    for (const choice of [...configured, ...learned]) {
      try {
        return await choice.service.first((server) => attempt(choice, server));
      } catch (error) {
        reasons.push(messageOf(error).replaceAll('\n', ' '));
      }
    }
    if (shunned.size === 0) throw new Unreachable([...new Set(reasons)].join(' '));
    shunned.clear();
    return connectAny();
  }

  return { connect: connectAny, shun: () => void shunned.add(last) };
}

function choiceOf(text: string): Choice {
  const url = new URL(text);
  return { service: serviceOfUrl(url, 'nats', 4222), secure: url.protocol.startsWith('tls') };
}

async function connectTo(server: Server, secure: boolean, name: string, fleet: FleetConfig): Promise<NatsConnection> {
  const { tls, ...credentials } = readCredentials(fleet);
  // Without a name, the client checks the certificate of an address against the name "localhost".
  const named = isIP(name) ? { host: name } : { servername: name };
  const checked = secure || tls ? { ...tls, ...named } : undefined;
  try {
    const greeting = await awaitGreeting(server, checked, connectLimitMs);
    return await connect({
      ...credentials,
      ...(checked && { tls: { ...checked, ...greeting } }),
      servers: address(server),
      name: `gitroots ${fleet.node}`,
      // The client's own resolver would pass over /etc/hosts.
      resolve: false,
      noEcho: true,
      timeout: connectLimitMs,
      pingInterval: Math.max(1000, (fleet.node_timeout * 1000) / 10),
      // The client's reconnect would never ask DNS again, and has the leak that `awaitGreeting` avoids.
      reconnect: false,
    });
  } catch (error) {
    throw new Unreachable(`${address(server)}: ${messageOf(error) || errorCode(error)}.`, { cause: error });
  }
}
