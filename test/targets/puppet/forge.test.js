import { randomBytes } from 'node:crypto';
import { readdirSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import test from 'ava';
import { puppetTarget } from '../../../dist/config/sections/puppet.js';
import { readWhole } from '../../../dist/plan/content.js';
import { nodeAt, walk } from '../../../dist/plan/paths.js';
import { createForge } from '../../../dist/targets/puppet/forge/index.js';
import { archiveOf, startForge } from '../../support/puppet-forge.js';
import { readTree, scratch, writeFiles } from '../../support/scratch.js';

/** A loopback Forge, and a client of it. Each `get` is a run of its own. */
async function setUp(t, keys = {}, options = {}) {
  const server = await startForge(t, options);
  const root = scratch(t);
  const cache = join(root, 'cache');
  const config = puppetTarget.shape.forge.parse({
    url: server.url,
    ...(typeof keys === 'function' ? keys(server, root) : keys),
  });
  const warnings = [];
  const client = createForge(cache, config);
  const release = (fields) => ({ forge: `${server.url}/`, module: 'o-a', version: '1.0.0', ...fields });
  const run = () => ({ run: {}, warn: (problem) => warnings.push(problem) });
  const get = (fields, context = run()) => client.tree(release(fields), context);
  return { server, root, cache, client, release, run, get, warnings };
}

const paths = (tree) => [...walk(tree)].map(([path]) => path);
const read = async (tree, path) => (await readWhole(nodeAt(tree, path))).toString();
const refusal = (t, promise, code, message) => t.throwsAsync(promise, { code, message });

test('a module is the folder of the shortest metadata.json, with modes, long names and empty folders', async (t) => {
  const { server, get, warnings } = await setUp(t);
  const long = `files/${'ü'.repeat(120)}`;
  const large = randomBytes(1_500_000);
  const archive = archiveOf({
    'outside.txt': 'x',
    './top/a/spec/fixtures/metadata.json': '{}',
    './top/a/metadata.json': '{"name":"o-a"}',
    'top/a/empty/': { type: 'Directory' },
    'top/a/run.sh': { body: 'true', mode: 0o4755 },
    'top/a/nothing': '',
    'top/a/large': large,
    [`top/a/${long}`]: 'long',
    'top/a/same': { type: 'Link', linkpath: 'top/a/run.sh' },
    'top/a/.git/config': 'x',
    'top/a/pipe': { type: 'FIFO' },
  });
  server.publish('o-a', '1.0.0', archive);
  const tree = await get();
  t.deepEqual(
    [...tree.entries.keys()],
    ['empty', 'files', 'large', 'metadata.json', 'nothing', 'run.sh', 'same', 'spec'],
  );
  t.deepEqual(await Promise.all([long, 'same', 'nothing'].map((path) => read(tree, path))), ['long', 'true', '']);
  t.true(large.equals(await readWhole(nodeAt(tree, 'large'))));
  t.deepEqual([nodeAt(tree, 'run.sh').executable, nodeAt(tree, 'large').executable], [true, false]);
  t.regex(warnings[0].message, /o-a 1.0.0: .* left out: .git, pipe$/);
});

test('an archive can write nowhere but in its module', async (t) => {
  const { server, root, get } = await setUp(t);
  writeFiles(root, { 'other/secret': 'kept' });
  for (const path of [join(root, 'other/secret'), 'a/../../../other/secret']) {
    server.publish('o-a', '1.0.0', archiveOf({ 'a/metadata.json': '{}', [path]: 'changed' }));
    await refusal(t, get(), 'forge_archive', /leads out of the module/);
  }
  server.publish('o-a', '1.0.0', {
    way: { type: 'SymbolicLink', linkpath: join(root, 'other') },
    'way/secret': 'changed',
    hard: { type: 'Link', linkpath: 'other/secret' },
  });
  t.deepEqual(paths(await get()), ['metadata.json', 'way', 'way/secret']);
  t.deepEqual(readTree(join(root, 'other')), { secret: 'kept' });
});

test('a broken archive is refused, and leaves nothing in the cache', async (t) => {
  const { server, cache, get } = await setUp(t);
  const whole = archiveOf({ 'a/metadata.json': '{}', 'a/file': randomBytes(5000) });
  const broken = [
    Buffer.from('<html>Log in</html>'),
    whole.subarray(0, 3000),
    gzipSync(gunzipSync(whole).subarray(0, 3000)),
    gzipSync(randomBytes(2048)),
    gzipSync(whole.subarray(0, 3000)),
    gzipSync(''),
    archiveOf({ 'a/README': 'no metadata' }),
    archiveOf({ 'a/metadata.json': '{}', [`a/${'d/'.repeat(70)}f`]: '' }),
  ];
  for (const archive of broken) {
    server.publish('o-a', '1.0.0', archive);
    await refusal(t, get(), 'forge_archive', /Its archive cannot be used/);
  }
  t.deepEqual(readdirSync(cache), []);
});

test('the size limit holds for the download and for what it unpacks to', async (t) => {
  const { server, get } = await setUp(t, { max_size_mb: 0.1 });
  const bomb = archiveOf({ 'a/metadata.json': '{}', 'a/zeros': Buffer.alloc(200_000) });
  for (const content of [randomBytes(200_000), bomb, gzipSync(bomb)]) {
    server.publish('o-a', '1.0.0', content);
    await t.throwsAsync(get(), { message: /more than 0.1 MB. Raise forge.max_size_mb|cannot be used/ });
  }
  server.publish('o-a', '1.0.0', bomb);
  await t.throwsAsync(get(), { code: 'forge_too_large' });
});

test("SHA-256 is checked, or else MD5, and the Puppetfile's sum besides", async (t) => {
  const { server, get } = await setUp(t);
  const wrong = '0'.repeat(64);
  server.publish('o-a', '1.0.0', {}, { file_sha256: wrong });
  await refusal(t, get(), 'forge_checksum', /but the Forge says 0{64}/);
  server.publish('o-a', '1.0.0', {}, { file_sha256: null, file_md5: '0'.repeat(32) });
  await refusal(t, get(), 'forge_checksum', /but the Forge says 0{32}/);
  server.publish('o-a', '1.0.0', {}, { file_sha256: null, file_md5: undefined });
  await refusal(t, get(), 'forge_checksum', /gives no checksum/);
  server.publish('o-a', '1.0.0', {}, { file_sha256: undefined });
  t.deepEqual(paths(await get()), ['metadata.json']);
  await refusal(t, get({ sha256: wrong }), 'forge_checksum', /but :sha256sum says/);
});

test('429, 5xx and a download that breaks off are tried again', async (t) => {
  const { server, get } = await setUp(t);
  server.publish('o-a', '1.0.0');
  const faults = {
    1: (response) => response.writeHead(429, { 'retry-after': '0' }).end(),
    2: (response) => response.writeHead(503).end('busy'),
    4: (response) => response.writeHead(200, { 'content-length': 999 }).write('x', () => response.destroy()) || true,
  };
  server.intercept = (_, response) => faults[server.requests.length]?.(response);
  t.deepEqual(paths(await get()), ['metadata.json']);
  t.deepEqual(
    server.paths().map((path) => path.split('/')[2]),
    ['releases', 'releases', 'releases', 'files', 'files'],
  );
});

test('a Forge that keeps failing is given up on, and a refusal is not tried again', async (t) => {
  const { server, get } = await setUp(t);
  await refusal(t, get(), 'module_missing', /has no version 1.0.0 of o-a/);
  server.intercept = (_, response) => response.writeHead(403).end();
  await refusal(t, get(), 'forge_failed', /answered 403. Check forge.token_file/);
  server.intercept = (_, response) => response.end('<html>');
  await refusal(t, get(), 'forge_failed', /did not answer as the Forge's v3 API does/);
  t.is(server.requests.length, 3);
  server.intercept = (_, response) => response.writeHead(500).end();
  await refusal(t, get(), 'forge_failed', /failed 4 times: it answered 500/);
});

test('a Forge that hangs is waited for once in a run', async (t) => {
  const { server, get, run } = await setUp(t, { timeout: '300ms' });
  server.intercept = () => true;
  const context = run();
  await refusal(t, get({}, context), 'forge_unreachable', /o-a-1.0.0 took over 0.3 s/);
  await refusal(t, get({ module: 'o-b' }, context), 'forge_unreachable', /o-a-1.0.0 took over/);
  t.false(server.paths().includes('/v3/releases/o-b-1.0.0'));
});

test("the token goes to a mirror's own host only, and its path is kept", async (t) => {
  const tokenFile = (_, root) => (writeFiles(root, { token: 's3cret-token\r\n' }), { token_file: join(root, 'token') });
  const { server, get } = await setUp(t, tokenFile, { prefix: '/api/puppet/mirror' });
  const elsewhere = await startForge(t);
  for (const forge of [server, elsewhere]) for (const slug of ['o-a', 'o-b']) forge.publish(slug, '1.0.0');
  server.publish('o-b', '1.0.0', {}, { file_uri: `${elsewhere.url}/v3/files/o-b-1.0.0.tar.gz` });
  server.intercept = ({ url }, response) =>
    url.startsWith('/api/puppet/mirror/v3/files/') &&
    response.writeHead(302, { location: `${elsewhere.url}/v3/files/o-a-1.0.0.tar.gz` }).end();
  await get();
  await get({ module: 'o-b' });
  const tokens = (forge) => forge.requests.map(({ authorization }) => authorization);
  t.deepEqual(tokens(server), Array(3).fill('Bearer s3cret-token'));
  t.deepEqual(tokens(elsewhere), [undefined, undefined]);
});

test('a password in the URL is sent as Basic authentication', async (t) => {
  const { server, get } = await setUp(t, ({ url }) => ({ url: url.replace('//', '//me:p%40ss@') }));
  server.publish('o-a', '1.0.0');
  await get();
  t.is(server.requests[0].authorization, `Basic ${btoa('me:p@ss')}`);
});

test('requests go through the proxy', async (t) => {
  const proxy = await startForge(t);
  const { server, get } = await setUp(t, { proxy: proxy.url });
  proxy.publish('o-a', '1.0.0');
  await get();
  t.is(proxy.requests[0].url, `${server.url}/v3/releases/o-a-1.0.0`);
  t.deepEqual(server.requests, []);
});

test('a damaged download is never served, and is fetched again', async (t) => {
  const { server, cache, get } = await setUp(t);
  server.publish('o-a', '1.0.0', archiveOf({ 'a/metadata.json': 'good' }));
  await get();
  const damage = (file, text) => writeFileSync(join(cache, readdirSync(cache)[0], file), text);
  damage('content', 'evil');
  await t.throwsAsync(read(await get(), 'metadata.json'), { code: 'forge_cache_damaged' });
  t.is(await read(await get(), 'metadata.json'), 'good');
  damage('content', 'go');
  t.is(await read(await get(), 'metadata.json'), 'good');
});

test('tidying removes the downloads that are old and not in use', async (t) => {
  const { server, cache, client, release, get } = await setUp(t);
  for (const version of ['1.0.0', '2.0.0', '3.0.0']) {
    server.publish('o-a', version);
    await get({ version });
  }
  for (const name of readdirSync(cache).sort().slice(0, 2)) utimesSync(join(cache, name), 0, 0);
  await client.tidy([release()]);
  t.deepEqual(
    readdirSync(cache)
      .map((name) => name.slice(0, 9))
      .sort(),
    ['o-a-1.0.0', 'o-a-3.0.0'],
  );
});

test('a deprecated module is deployed with a warning', async (t) => {
  const { server, get, warnings } = await setUp(t);
  server.publish('o-a', '1.0.0', {}, { module: { deprecated_at: '2020-01-01 00:00:00 -0800' } });
  await get();
  t.like(warnings, [{ code: 'module_deprecated' }]);
});
