import { spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync, readdirSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import { connect } from 'node:net';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { gitEnv } from './remote.js';

// Whatever the machine's own set-up is, these tests talk to their own servers, and directly.
for (const name of Object.keys(process.env)) if (/^(https?|all|no)_proxy$/i.test(name)) delete process.env[name];
Object.assign(process.env, gitEnv);

/**
 * Serves the repositories below `root` with git http-backend, and LFS objects by the batch API. With `login`
 * (`user:token`) it refuses all others. `server.intercept(request, response)` may answer first, and then returns true.
 */
export async function startGitServer(t, root, { login, tls } = {}) {
  const server = { requests: [], objects: new Map(), downloads: [], intercept: undefined, login };
  const handle = (request, response) => {
    const sent = Buffer.from(request.headers.authorization?.slice('Basic '.length) ?? '', 'base64').toString();
    server.requests.push({ url: request.url, login: sent });
    if (server.intercept?.(request, response)) return;
    if (server.login && sent !== server.login)
      response.writeHead(401, { 'www-authenticate': 'Basic realm="git"' }).end();
    else if (request.url.includes('/lfs/')) void serveLfs(server, request, response);
    else serveGit(root, request, response);
  };
  const port = await listen(t, tls ? https.createServer(tls, handle) : http.createServer(handle));
  return Object.assign(server, {
    url: `${tls ? 'https' : 'http'}://127.0.0.1:${port}`,
    /** The logins that it was sent. */
    logins: () => [...new Set(server.requests.flatMap((request) => request.login || []))],
    /** Keeps `content` in LFS, and gives the pointer to commit. */
    store(content) {
      server.objects.set(sha256(content), Buffer.from(content));
      return lfsPointer(content);
    },
  });
}

export const sha256 = (content) => createHash('sha256').update(content).digest('hex');

export const lfsPointer = (content) =>
  `version https://git-lfs.github.com/spec/v1\noid sha256:${sha256(content)}\nsize ${Buffer.byteLength(content)}\n`;

/** A proxy to one server of this test, whatever it is asked for. `proxy.asked` lists what that was. */
export async function startProxy(t, server, { login } = {}) {
  const { port } = new URL(server.url);
  const proxy = { asked: [] };
  const refuses = ({ headers }) => login && headers['proxy-authorization'] !== `Basic ${btoa(login)}`;
  const listener = http.createServer((request, response) => {
    if (refuses(request)) return void response.writeHead(407, { 'proxy-authenticate': 'Basic realm="proxy"' }).end();
    proxy.asked.push(request.url);
    const { pathname, search } = new URL(request.url);
    const options = {
      host: '127.0.0.1',
      port,
      path: pathname + search,
      method: request.method,
      headers: request.headers,
    };
    request.pipe(http.request(options, (answer) => answer.pipe(response.writeHead(answer.statusCode, answer.headers))));
  });
  listener.on('connect', (request, socket) => {
    socket.on('error', () => {});
    if (refuses(request))
      return socket.end(
        'HTTP/1.1 407 Proxy Authentication Required\r\nProxy-Authenticate: Basic realm="proxy"\r\nConnection: close\r\n\r\n',
      );
    proxy.asked.push(request.url);
    const onward = connect(port, '127.0.0.1', () => socket.write('HTTP/1.1 200 OK\r\n\r\n'));
    socket.pipe(onward.on('error', () => socket.destroy())).pipe(socket);
  });
  proxy.address = `127.0.0.1:${await listen(t, listener)}`;
  return proxy;
}

/** The command line of each process on this machine. */
export function commandLines() {
  return readdirSync('/proc').flatMap((pid) => {
    try {
      return /^\d+$/.test(pid) ? readFileSync(`/proc/${pid}/cmdline`, 'utf8').replaceAll('\0', ' ') : [];
    } catch {
      return [];
    }
  });
}

/** The files below `folder` that hold `text`. */
export function filesHolding(folder, text) {
  return readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name))
    .filter((file) => file.includes(text) || readFileSync(file).includes(text));
}

/** Starts `server` on a free port of 127.0.0.1 until the test ends, and gives the port. */
export async function listen(t, server) {
  const sockets = new Set();
  server.on('connection', (socket) => sockets.add(socket.on('error', () => {})));
  t.teardown(() => {
    for (const socket of sockets) socket.destroy();
    server.close();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return server.address().port;
}

function serveGit(root, request, response) {
  const [path, query = ''] = request.url.split('?');
  const env = {
    PATH: process.env.PATH,
    GIT_PROJECT_ROOT: root,
    GIT_HTTP_EXPORT_ALL: '1',
    GIT_PROTOCOL: request.headers['git-protocol'] ?? '',
    PATH_INFO: decodeURIComponent(path),
    QUERY_STRING: query,
    REQUEST_METHOD: request.method,
    CONTENT_TYPE: request.headers['content-type'] ?? '',
    HTTP_CONTENT_ENCODING: request.headers['content-encoding'] ?? '',
  };
  const backend = spawn('git', ['http-backend'], { env, stdio: ['pipe', 'pipe', 'ignore'] });
  request.pipe(backend.stdin.on('error', () => {}));
  const chunks = [];
  backend.stdout.on('data', (chunk) => chunks.push(chunk));
  backend.on('close', () => {
    const output = Buffer.concat(chunks);
    const end = output.indexOf('\r\n\r\n');
    const lines = output.toString('latin1', 0, end).split('\r\n');
    const { Status = '200', ...headers } = Object.fromEntries(lines.map((line) => line.split(': ')));
    response.writeHead(parseInt(Status), headers).end(output.subarray(end + 4));
  });
}

async function serveLfs(server, request, response) {
  if (request.method === 'GET') {
    const oid = request.url.split('/').at(-1);
    server.downloads.push(oid);
    return response.end(server.objects.get(oid));
  }
  const { authorization } = request.headers;
  const objects = (await json(request)).objects.map(({ oid, size }) => {
    if (!server.objects.has(oid)) return { oid, size, error: { code: 404, message: 'Object does not exist' } };
    const download = { href: `${server.url}/lfs/${oid}`, header: authorization && { Authorization: authorization } };
    return { oid, size, authenticated: true, actions: { download } };
  });
  response.writeHead(200, { 'content-type': 'application/vnd.git-lfs+json' }).end(JSON.stringify({ objects }));
}

/** Sets variables until the test ends, which has to be a serial one. */
export function setEnv(t, variables) {
  for (const [name, value] of Object.entries(variables)) {
    const before = process.env[name];
    process.env[name] = value;
    t.teardown(() => (before === undefined ? delete process.env[name] : (process.env[name] = before)));
  }
}
