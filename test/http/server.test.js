import { once } from 'node:events';
import { connect } from 'node:net';
import test from 'ava';
import { createApp } from '../../dist/http/app.js';
import { bodyLimit, readBody } from '../../dist/http/body.js';
import { listen } from '../../dist/http/server.js';
import { registerSecret } from '../../dist/system/secrets.js';
import { until } from '../support/scratch.js';

const log = { debug() {}, info() {}, warn() {}, error() {} };
const measure = async ({ message }) => ({ body: { size: (await readBody(message)).length } });

/** A server with one route, `POST /`. */
async function serve(t, handle, { role, timeouts } = {}) {
  const statuses = [];
  const routes = [{ method: 'POST', path: '/', role, auth: 'none', handle }];
  const app = createApp({ log, state: { tokens: [] } }, routes, (_, status) => statuses.push(status));
  const server = await listen(app.handle, { host: '127.0.0.1', port: 0 }, undefined, timeouts);
  const sockets = [];
  t.teardown(() => {
    for (const socket of sockets) socket.destroy();
    server.stopAccepting();
    return server.close();
  });
  /** Sends the start of a request by hand. */
  function open(head) {
    const socket = connect(new URL(server.url).port, '127.0.0.1');
    socket.heard = '';
    socket.on('data', (chunk) => (socket.heard += chunk)).write(`POST / HTTP/1.1\r\nHost: x\r\n${head}`);
    sockets.push(socket);
    return socket;
  }
  return {
    url: server.url,
    open,
    statuses,
    post: (body) => fetch(server.url, { method: 'POST', body, duplex: 'half' }),
  };
}

const big = Buffer.alloc(bodyLimit + 1);

test.serial('a body of 25 MB is taken, and one byte more is refused, with or without a length', async (t) => {
  const { post } = await serve(t, measure);
  t.deepEqual(await (await post(big.subarray(1))).json(), { size: 25 * 1024 * 1024 });
  for (const body of [big, ReadableStream.from([big])]) {
    const response = await post(body);
    t.deepEqual([response.status, (await response.json()).code], [413, 'body_too_large']);
  }
});

test.serial('the refusal comes before the body, and a client that sends on regardless is not cut off', async (t) => {
  const { open } = await serve(t, measure);
  const socket = open(`Connection: close\r\nContent-Length: ${big.length}\r\n\r\n`);
  await until(() => socket.heard.includes('body_too_large'));
  socket.write(big);
  t.deepEqual(await once(socket, 'close'), [false]);
});

test.serial('large bodies under way share a bound, which small ones and later ones do not feel', async (t) => {
  const { open, post, statuses } = await serve(t, measure);
  const sockets = [1, 2, 3, 4, 5].map(() => open(`Content-Length: ${bodyLimit}\r\n\r\n`));
  for (const socket of sockets) socket.write(big.subarray(2));
  await until(() => sockets.some(({ heard }) => heard.startsWith('HTTP/1.1 503')));
  t.is((await post('a push')).status, 200);
  for (const socket of sockets) socket.destroy();
  await until(() => statuses.length === 6);
  t.is((await post(big.subarray(1))).status, 200);
});

test.serial('a client that stalls in its headers or its body is dropped', async (t) => {
  const timeouts = { headersTimeout: 100, requestTimeout: 200, connectionsCheckingInterval: 20 };
  const { open } = await serve(t, measure, { timeouts });
  const sockets = [open('Content-Le'), open('Content-Length: 9\r\n\r\nhalf')];
  await Promise.all(sockets.map((socket) => once(socket, 'close')));
  for (const { heard } of sockets) t.regex(heard, /^HTTP\/1.1 408/);
});

test.serial('a route hears that its client has gone', async (t) => {
  let signal;
  const { open } = await serve(t, async (request) => {
    await once((signal = request.signal), 'abort');
    return { body: {} };
  });
  const socket = open('\r\n');
  await until(() => signal);
  t.false(signal.aborted);
  socket.destroy();
  await until(() => signal.aborted);
});

test.serial('a route whose token is not configured refuses, and names the key', async (t) => {
  const response = await (await serve(t, measure, { role: 'admin' })).post();
  t.is(response.status, 403);
  t.regex((await response.json()).message, /api\.token_file/);
});

test.serial('a route that throws gets 500, without the secret in its message', async (t) => {
  registerSecret('hunter2-hunter2');
  const response = await (await serve(t, () => Promise.reject(new Error('bad hunter2-hunter2')))).post();
  t.deepEqual([response.status, await response.json()], [500, { code: 'internal_error', message: 'bad ***' }]);
});
