import { connect, createServer } from 'node:net';
import { setTimeout as delay } from 'node:timers/promises';
import { listen } from './git-server.js';

/**
 * A way to a port of 127.0.0.1 on which each round trip takes `roundTrip` milliseconds, TCP's own handshake too.
 * `link.count(work)` gives how many round trips follow one another on the connections that `work` uses.
 */
export async function startSlowLink(t, port, roundTrip) {
  const open = new Set();
  // Each chunk carries the number of the round trip that it belongs to: one more than the client has seen completed.
  let completed = 0;
  const server = createServer({ allowHalfOpen: true, noDelay: true }, (client) => {
    const onward = connect({ host: '127.0.0.1', port, allowHalfOpen: true, noDelay: true });
    const state = { isDropped: false };
    open.add(state);
    let asked = ++completed;
    const carry = (from, to, send, deliver) => {
      // The client may send once the handshake has come back, and the server once its last packet has arrived.
      const ready = performance.now() + roundTrip * (from === client ? 1 : 1.5);
      let queue = Promise.resolve();
      const later = (act) => {
        const due = delay(Math.max(0, ready - performance.now()) + roundTrip / 2);
        queue = queue.then(() => due).then(() => state.isDropped || act());
      };
      from.on('data', (chunk) => {
        const number = send();
        later(() => (deliver(number), to.write(chunk)));
      });
      from.on('end', () => later(() => to.end()));
      from.on('error', () => later(() => to.destroy()));
    };
    carry(
      client,
      onward,
      () => completed + 1,
      (number) => (asked = number),
    );
    carry(
      onward,
      client,
      () => asked,
      (number) => (completed = Math.max(completed, number)),
    );
    client.on('close', () => open.delete(state) && setTimeout(() => onward.destroy(), 2 * roundTrip));
  });
  return {
    port: await listen(t, server),
    async count(work) {
      const before = completed;
      await work();
      return completed - before;
    },
    /** As a firewall does: the connections that are open carry nothing more, and neither side is told. */
    drop: () => open.forEach((state) => (state.isDropped = true)),
  };
}
