import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import * as http from 'node:http';
import * as https from 'node:https';
import * as net from 'node:net';
import { join } from 'node:path';
import test from 'ava';
import { send } from '../../dist/system/http-client.js';
import { scratch } from '../support/scratch.js';

const text = ({ body }) => body.text();

async function listen(t, server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.teardown(() => server.close());
  return `127.0.0.1:${server.address().port}`;
}

test('a client certificate is sent, and only the given authority is trusted', async (t) => {
  const folder = scratch(t);
  const [cert, key] = [join(folder, 'cert.pem'), join(folder, 'key.pem')];
  const selfSigned = 'req -x509 -newkey rsa:2048 -nodes -subj /CN=master -addext subjectAltName=IP:127.0.0.1';
  execFileSync('openssl', [...selfSigned.split(' '), '-out', cert, '-keyout', key], { stdio: 'ignore' });
  const server = https.createServer(
    { cert: readFileSync(cert), key: readFileSync(key), ca: readFileSync(cert), requestCert: true },
    ({ socket }, response) => response.end(socket.getPeerCertificate().subject.CN),
  );
  const url = `https://${await listen(t, server)}`;
  t.is(await send(url, { tls: { cert, key, ca: cert } }, text), 'master');
  await t.throwsAsync(send(url, { tls: { ca: cert } }, text));
  await t.throwsAsync(send(url, { tls: { cert, key } }, text), { message: /self-signed/ });
});

test('the time limit ends a handshake or a body that hangs, and closes the connection', async (t) => {
  const servers = {
    https: net.createServer((socket) => socket.resume()),
    http: http.createServer((_, response) => response.write('a start')),
  };
  for (const [scheme, server] of Object.entries(servers)) {
    const closed = new Promise((resolve) => server.on('connection', (socket) => socket.on('close', resolve)));
    const url = `${scheme}://${await listen(t, server)}`;
    await t.throwsAsync(send(url, { timeout: 0.5, connectTimeout: 0 }, text), { message: /within 0.5 s/ });
    await closed;
  }
});

test('a server that hangs up at once is not tried again', async (t) => {
  for (const scheme of ['http', 'https']) {
    let connections = 0;
    const server = net.createServer((socket) => socket.resume().end(() => connections++));
    await t.throwsAsync(send(`${scheme}://${await listen(t, server)}`, { method: 'POST' }, text));
    t.is(connections, 1);
  }
});
