import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import * as http from 'node:http';
import * as https from 'node:https';
import * as net from 'node:net';
import { join } from 'node:path';
import test from 'ava';
import { send } from '../../dist/system/http-client.js';
import { proxyFromEnvironment } from '../../dist/system/proxy.js';
import { setEnv, startProxy } from '../support/git-server.js';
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

test('the proxy variables are read in the forms that git takes', (t) => {
  const proxy = (variables, url = 'https://forge.test') => proxyFromEnvironment(new URL(url), variables);
  t.is(proxy({ https_proxy: 'p.test:3128', HTTPS_PROXY: 'other:1' }), 'http://p.test:3128');
  t.is(proxy({ HTTPS_PROXY: 'me:word@p.test/' }), 'http://me:word@p.test:1080');
  t.is(proxy({ https_proxy: '', ALL_PROXY: 'socks5h://p.test:9' }), 'socks5://p.test:9');
  t.is(proxy({ https_proxy: 'p.test:1' }, 'http://forge.test'), undefined);
  t.throws(() => proxy({ https_proxy: 'socks4://me:word@p.test' }), {
    message: /^the variable https_proxy must be[^@]*$/,
  });

  const isDirect = ([no_proxy, host]) => !proxy({ https_proxy: 'p.test:1', no_proxy }, `https://${host}`);
  const direct = [
    ['*', 'a.test'],
    ['x, A.test', 'b.a.test.'],
    ['.a.test', 'a.test'],
    ['*.a.test', 'b.a.test'],
    ['a.test:443', 'a.test'],
    ['x,10.0.0.0/8', '10.2.3.4:8443'],
    ['10.2.3.4', '10.2.3.4'],
    ['fd00::/8', '[fd00::1]'],
    ['::1', '[::1]'],
    ['[::1]:81', '[::1]:81'],
  ];
  const proxied = [
    ['', 'a.test'],
    ['a.test,', 'ba.test'],
    ['a.test:81', 'a.test'],
    ['10.0.0.0/8', '11.0.0.1'],
    ['10.0.0.0/8', 'a.test'],
    ['10.0.0.0/99,10.0.0.0/', '10.0.0.1'],
    ['3.4', '10.2.3.4'],
  ];
  t.deepEqual([direct.filter(isDirect), proxied.filter(isDirect)], [direct, []]);
});

test.serial(
  'a request goes through a proxy that is given as host:port, unless its address is in no_proxy',
  async (t) => {
    const url = `http://${await listen(
      t,
      http.createServer((_, response) => response.end('here')),
    )}/`;
    const proxy = await startProxy(t, { url }, { login: 'me:p@ss' });
    setEnv(t, { http_proxy: `me:p%40ss@${proxy.address}`, no_proxy: '10.0.0.0/8' });
    t.is(await send(url, { proxy: {} }, text), 'here');
    process.env.no_proxy = '127.0.0.0/8';
    t.is(await send(url, { proxy: {} }, text), 'here');
    t.deepEqual(proxy.asked, [url]);
  },
);
