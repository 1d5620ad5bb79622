import { connect } from 'node:net';
import { Failure, messageOf } from '../../system/errors.js';

// The master's port is open long before it can serve, and Salt's own commands need the master's keys. But one of its
// workers echoes anybody's `ping`. These are the bytes of that request: ZeroMQ's protocol 3.0, around MessagePack.

const bytes = (text: string): Buffer => Buffer.from(text, 'latin1');
const frame = (flags: number, body: string): string => String.fromCharCode(flags, body.length) + body;
const greeting = `\xff${'\0'.repeat(8)}\x7f\x03\0NULL`.padEnd(64, '\0');
const ready = frame(4, '\x05READY\x0bSocket-Type\0\0\0\x03REQ');
const ping = '\xa3cmd\xa4ping';
const request = frame(1, '') + frame(0, `\x83\xa7version\x03\xa3enc\xa5clear\xa4load\x81${ping}`);

/** Resolves once a worker of the master has answered. */
export async function pingMaster(host: string, port: number, seconds: number): Promise<void> {
  const signal = AbortSignal.timeout(seconds * 1000);
  const socket = connect({ host, port, signal });
  let reason = 'it closed the connection. Is that the ret_port of a master with the zeromq transport?';
  try {
    socket.write(bytes(greeting + ready));
    let [received, hasAsked] = ['', false];
    for await (const chunk of socket.setEncoding('latin1')) {
      received += String(chunk);
      if (received.includes(ping)) return;
      if (hasAsked || !received.includes('READY')) continue;
      socket.write(bytes(request));
      hasAsked = true;
    }
  } catch (error) {
    reason = signal.aborted ? `nothing came in ${seconds} s.` : `${messageOf(error)}.`;
  }
  throw new Failure('master_unhealthy', `The Salt master at ${host}, port ${port}, did not answer: ${reason}`);
}
