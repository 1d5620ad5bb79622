import { createConnection, type Socket } from 'node:net';
import { setTimeout } from 'node:timers/promises';
import { connect, type ConnectionOptions } from 'node:tls';
import { hostOf, type Server } from '../../system/srv/service.js';

/** After this much silence, a server may be one that waits for the TLS handshake. */
const silenceMs = 200;

/**
 * Waits for a server to greet us, and says whether it has `handshake_first`, and so greets only inside TLS. The NATS client
 * has to be told that, and would leave its socket open if a server never greeted it: this process would then never end.
 */
export async function awaitGreeting(server: Server, tls: ConnectionOptions | undefined, timeout: number) {
  const place = { host: hostOf(server), port: server.port, timeout };
  const sockets: Socket[] = [];
  const greeting = (socket: Socket): Promise<void> =>
    new Promise((resolve, reject) => {
      sockets.push(socket.on('data', () => resolve()).on('error', reject));
      const hint = tls ? '' : ' (a server with handshake_first needs tls://)';
      for (const event of ['timeout', 'end']) socket.on(event, () => reject(new Error(`no answer${hint}`)));
    });
  const plain = greeting(createConnection(place)).then(() => ({ handshakeFirst: false }));
  try {
    const prompt = await (tls ? Promise.race([plain, setTimeout(silenceMs)]) : plain);
    if (prompt) return prompt;
    const secure = greeting(connect({ ...tls, ...place })).then(() => ({ handshakeFirst: true }));
    // If neither greets, a fault of TLS says more than the silence.
    return await Promise.any([plain, secure]).catch(() => secure);
  } finally {
    for (const socket of sockets) socket.destroy();
  }
}
