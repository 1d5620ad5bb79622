import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { TRUNCATED_RESPONSE, decode, encode, streamDecode, streamEncode } from 'dns-packet';

const NXDOMAIN = 3;

/**
 * A DNS server on loopback. `zone` maps a name to records `{ target, port, priority, weight, ttl }`, or to a function
 * that gives the fields of the reply; it may be changed later. `queries` lists the transport of each query.
 */
export async function dnsServer(t, zone) {
  const queries = [];
  const reply = ({ id, questions }) => {
    const { name } = questions[0];
    const entry = zone[name] ?? (() => ({ flags: NXDOMAIN }));
    const record = ({ ttl = 60, ...data }) => ({ type: 'SRV', name, ttl, data });
    return { type: 'response', id, questions, ...(Array.isArray(entry) ? { answers: entry.map(record) } : entry()) };
  };
  const { udp, tcp } = await listenOnBoth();
  udp.on('message', (bytes, peer) => {
    queries.push('udp');
    const packet = reply(decode(bytes));
    const whole = encode(packet);
    const cut = () => encode({ ...packet, flags: TRUNCATED_RESPONSE }).subarray(0, 512);
    udp.send(whole.length > 512 ? cut() : whole, peer.port, peer.address);
  });
  tcp.on('connection', (socket) =>
    socket
      .on('error', () => {})
      .once('data', (bytes) => {
        queries.push('tcp');
        const whole = streamEncode(reply(streamDecode(bytes)));
        socket.write(whole.subarray(0, 1), () => socket.end(whole.subarray(1)));
      }),
  );
  t.teardown(() => [udp, tcp].forEach((server) => server.close()));
  return { address: `127.0.0.1:${udp.address().port}`, queries };
}

async function listenOnBoth() {
  for (;;) {
    const tcp = createServer().listen(0, '127.0.0.1');
    await once(tcp, 'listening');
    const udp = createSocket('udp4').bind(tcp.address().port, '127.0.0.1');
    try {
      await once(udp, 'listening');
      return { udp, tcp };
    } catch {
      tcp.close();
      udp.close();
    }
  }
}
