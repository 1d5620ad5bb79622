import { createConnection, isIP } from 'node:net';
import { connect, type NatsConnection } from '@nats-io/transport-node';
import type { FleetConfig } from '../config/sections/fleet.js';
import { errorCode, messageOf } from '../errors.js';
import { Unreachable, address, type Server } from '../srv/service.js';
import { serviceOfUrl } from '../srv/url.js';
import { readCredentials } from './credentials.js';

const connectLimitMs = 3000;

/** Gives a function that connects to the first server that answers, or throws `Unreachable`. */
export function connector(fleet: FleetConfig): () => Promise<NatsConnection> {
  const choices = fleet.servers
    .map((text) => new URL(text))
    .map((url) => ({ service: serviceOfUrl(url, 'nats', 4222), secure: url.protocol.startsWith('tls') }));
  return async () => {
    const reasons: string[] = [];
    for (const { service, secure } of choices) {
      try {
        return await service.first((server) => connectTo(server, secure, fleet));
      } catch (error) {
        reasons.push(messageOf(error).replaceAll('\n', ' '));
      }
    }
    throw new Unreachable([...new Set(reasons)].join(' '));
  };
}

async function connectTo(server: Server, secure: boolean, fleet: FleetConfig): Promise<NatsConnection> {
  const { tls, ...credentials } = readCredentials(fleet);
  const host = server.host.replace(/^\[|\]$/g, '');
  try {
    await greeted(host, server.port);
    return await connect({
      ...credentials,
      // Without `host`, the client checks an address's certificate against the name "localhost".
      ...((secure || tls) && { tls: { ...tls, ...(isIP(host) ? { host } : {}) } }),
      servers: address(server),
      name: `gitroots ${fleet.node}`,
      // The client's own resolver would pass over /etc/hosts.
      resolve: false,
      noEcho: true,
      timeout: connectLimitMs,
      pingInterval: Math.max(1000, (fleet.node_timeout * 1000) / 10),
      // The client tries each server of the cluster once. After that it closes, and we start again from DNS.
      maxReconnectAttempts: 1,
      reconnectTimeWait: 250,
    });
  } catch (error) {
    throw new Unreachable(`${address(server)}: ${messageOf(error) || errorCode(error)}.`, { cause: error });
  }
}

/** The client leaves its socket open when a server never greets it, and a command would then never end. */
function greeted(host: string, port: number): Promise<void> {
  const socket = createConnection({ host, port, timeout: connectLimitMs });
  return new Promise<void>((resolve, reject) => {
    socket.on('data', () => resolve()).on('error', reject);
    for (const event of ['timeout', 'end']) socket.on(event, () => reject(new Error('no answer')));
  }).finally(() => socket.destroy());
}
