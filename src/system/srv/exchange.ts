import { createSocket } from 'node:dgram';
import { connect, isIPv6 } from 'node:net';
import { decode, encode, streamEncode, type DecodedPacket, type Packet } from 'dns-packet';
import type { Server } from './order.js';

type Receive = (bytes: Buffer) => void;
/** Sends the query, and returns how to hang up. */
type Transport = (resolver: Server, query: Packet, receive: Receive, fail: (error: Error) => void) => () => void;

const timeLimitMs = 2000;

/** Asks one resolver: over UDP, and again over TCP if the answer did not fit. */
export async function exchange(resolver: Server, query: Packet): Promise<DecodedPacket> {
  const reply = await ask(overUdp, resolver, query);
  return reply.flag_tc ? ask(overTcp, resolver, query) : reply;
}

function ask(transport: Transport, resolver: Server, query: Packet): Promise<DecodedPacket> {
  let hangUp: (() => void) | undefined;
  let timer: NodeJS.Timeout | undefined;
  return new Promise<DecodedPacket>((resolve, reject) => {
    timer = setTimeout(() => reject(new Error('no answer')), timeLimitMs);
    const receive: Receive = (bytes) => {
      const reply = replyTo(query, bytes);
      if (reply) resolve(reply);
    };
    hangUp = transport(resolver, query, receive, reject);
  }).finally(() => {
    clearTimeout(timer);
    hangUp?.();
  });
}

/** What is garbled, or answers another question, is ignored: the real answer may still come. */
function replyTo(query: Packet, bytes: Buffer): DecodedPacket | undefined {
  const name = (packet: Packet): string | undefined => packet.questions?.[0]?.name.toLowerCase();
  try {
    // A truncated reply may end in the middle of a record, so only its header is read.
    const header = decode(Buffer.concat([bytes.subarray(0, 4), Buffer.alloc(8)]));
    if (header.id !== query.id || header.type !== 'response') return undefined;
    if (header.flag_tc) return header;
    const reply = decode(bytes);
    return name(reply) === name(query) ? reply : undefined;
  } catch {
    return undefined;
  }
}

const overUdp: Transport = ({ host, port }, query, receive, fail) => {
  const socket = createSocket(isIPv6(host) ? 'udp6' : 'udp4');
  // A connected socket hears only that resolver, and learns at once that nothing listens there.
  socket.on('error', fail).on('message', receive);
  socket.on('connect', () => socket.send(encode(query))).connect(port, host);
  return () => socket.close();
};

const overTcp: Transport = ({ host, port }, query, receive, fail) => {
  let bytes = Buffer.alloc(0);
  const socket = connect(port, host);
  socket.on('error', fail).on('end', () => fail(new Error('hung up')));
  socket.on('data', (chunk) => {
    bytes = Buffer.concat([bytes, chunk]);
    if (bytes.length >= 2 && bytes.length >= 2 + bytes.readUInt16BE(0)) receive(bytes.subarray(2));
  });
  socket.write(streamEncode(query));
  return () => socket.destroy();
};
