import { once } from 'node:events';
import * as http from 'node:http';
import * as https from 'node:https';
import type { AddressInfo } from 'node:net';
import { setImmediate, setTimeout } from 'node:timers/promises';
import type { Config } from '../config/schema.js';
import { Failure, errorCode, messageOf } from '../system/errors.js';

export interface Certificate {
  readonly cert: string;
  readonly key: string;
}

export interface Server {
  readonly url: string;
  /** For new connections. A server that started without TLS stays so. */
  setCertificate(certificate: Certificate): void;
  stopAccepting(): void;
  /** Gives answers under way a moment, then cuts every connection. */
  close(): Promise<void>;
}

/** These bound how long a request may take to arrive. The wait for a run has no limit. */
export const limits = { headersTimeout: 10_000, requestTimeout: 60_000, connectionsCheckingInterval: 2000 };
const maxConnections = 1024;
const lingerMs = 2000;
const mostAcceptingMs = 50;

export async function listen(
  handle: http.RequestListener,
  { host, port }: Config['listen'],
  certificate: Certificate | undefined,
  timeouts = limits,
): Promise<Server> {
  const server = certificate
    ? https.createServer({ ...timeouts, ...certificate, handshakeTimeout: timeouts.headersTimeout })
    : http.createServer(timeouts);
  acceptFirst(server, handle);
  server.maxConnections = maxConnections;
  try {
    await once(server.listen(port, host), 'listening');
  } catch (error) {
    const advice = errorCode(error) === 'EADDRINUSE' ? 'Is gitroots running already? If not, change' : 'Change';
    throw new Failure('listen_failed', `Cannot listen (${messageOf(error)}). ${advice} "listen" in the config.`);
  }
  const bound = server.address() as AddressInfo;
  const closed = new Promise((resolve) => server.once('close', resolve));
  return {
    url: `${certificate ? 'https' : 'http'}://${bound.family === 'IPv6' ? `[${bound.address}]` : bound.address}:${bound.port}`,
    setCertificate(next) {
      if (server instanceof https.Server) server.setSecureContext(next);
    },
    stopAccepting: () => void server.close(),
    async close() {
      server.closeIdleConnections();
      await Promise.race([closed, setTimeout(lingerMs, undefined, { ref: false })]);
      server.closeAllConnections();
    },
  };
}

/**
 * Node accepts one connection in each turn of its event loop, so in a burst those who are in would starve those who
 * wait. Requests are held until a turn has passed with no new connection.
 */
function acceptFirst(server: http.Server, handle: http.RequestListener): void {
  let accepted = 0;
  let accepting: Promise<void> | undefined;
  const acceptAll = async (): Promise<void> => {
    const end = performance.now() + mostAcceptingMs;
    await setImmediate();
    for (let seen = 0; seen !== accepted && performance.now() < end; await setImmediate()) seen = accepted;
    accepting = undefined;
  };
  server.on('connection', () => {
    accepted++;
    accepting ??= acceptAll();
  });
  server.on('request', (request, response) => {
    if (accepting) void accepting.then(() => handle(request, response));
    else handle(request, response);
  });
}
