import { createHash } from 'node:crypto';
import { createServer } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { gzipSync } from 'node:zlib';
import { Header, Pax } from 'tar';

/** A .tar.gz of exactly these entries. A value is text, a Buffer, or header fields with an optional `body`. */
export function archiveOf(entries) {
  const blocks = Object.entries(entries).flatMap(([path, value]) => {
    const { body = '', ...fields } = typeof value === 'string' || Buffer.isBuffer(value) ? { body: value } : value;
    const bytes = Buffer.from(body);
    const header = new Header({ path, type: 'File', mode: 0o644, size: bytes.length, mtime: new Date(0), ...fields });
    const pax = header.encode() ? [new Pax({ path }).encode()] : [];
    return [...pax, header.block, bytes, Buffer.alloc(-bytes.length & 511)];
  });
  return gzipSync(Buffer.concat([...blocks, Buffer.alloc(1024)]));
}

/**
 * The three routes of the Forge's v3 API that installers use, on loopback, below `prefix`. `requests` lists what was
 * asked. `intercept(request, response)` may answer in its place, and then returns true.
 */
export async function startForge(t, { prefix = '', tls } = {}) {
  const routes = new Map();
  const server = (tls ? createTlsServer : createServer)({ ...tls }, (request, response) => {
    // A proxy is asked for a whole URL.
    const { pathname } = new URL(request.url, forge.url);
    forge.requests.push({ url: request.url, path: pathname, authorization: request.headers.authorization });
    if (forge.intercept?.(request, response)) return;
    const body = pathname.startsWith(prefix) ? routes.get(pathname.slice(prefix.length)) : undefined;
    if (Buffer.isBuffer(body)) return response.end(body);
    response.writeHead(body ? 200 : 404, { 'content-type': 'application/json' });
    response.end(
      JSON.stringify(body ?? { message: '404 Not Found', errors: ['The requested resource could not be found'] }),
    );
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  const forge = {
    url: `${tls ? 'https' : 'http'}://127.0.0.1:${server.address().port}${prefix}`,
    requests: [],
    paths: () => forge.requests.map(({ path }) => path),
    stop: () => server.close().closeAllConnections(),

    /** The last one published is the latest. `content` is an archive, or files to add to a metadata.json. */
    publish(slug, version, content = {}, fields = {}) {
      const name = `${slug}-${version}`;
      const inFolder = (files) => Object.entries(files).map(([path, value]) => [`${name}/${path}`, value]);
      const metadata = JSON.stringify({ name: slug, version });
      const archive = Buffer.isBuffer(content)
        ? content
        : archiveOf(Object.fromEntries(inFolder({ 'metadata.json': metadata, ...content })));
      const release = {
        slug: name,
        version,
        module: { slug, deprecated_at: null },
        file_uri: `/v3/files/${name}.tar.gz`,
        file_sha256: createHash('sha256').update(archive).digest('hex'),
        file_md5: createHash('md5').update(archive).digest('hex'),
        ...fields,
      };
      routes.set(`/v3/files/${name}.tar.gz`, archive);
      routes.set(`/v3/releases/${name}`, release);
      routes.set(`/v3/modules/${slug}`, { ...release.module, current_release: release });
      return release;
    },
  };
  t?.teardown(forge.stop);
  return forge;
}
