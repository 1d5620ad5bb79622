import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { Resolver } from 'node:dns/promises';
import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { hookFile, hookedRemote } from '../hooks/support.js';
import { listener } from '../support/listener.js';
import { freePort, until } from '../support/scratch.js';

const quiet = { code: 0, output: '' };

/** A repository whose hook asks a real dnsmasq. Each record is `[port, priority, weight]`, or `[]` for "no service". */
async function withDns(t, url, records) {
  const port = await freePort();
  const server = spawn('dnsmasq', [
    ...'--no-daemon --conf-file=/dev/null --no-resolv --no-hosts --bind-interfaces'.split(' '),
    '--listen-address=127.0.0.1',
    `--port=${port}`,
    '--local=/site.test/',
    '--host-record=site.test,node.site.test,127.0.0.1',
    ...records.map((record) =>
      ['--srv-host=_gitroots._tcp.site.test', ...(record.length > 0 ? ['node.site.test'] : []), ...record].join(','),
    ),
  ]);
  t.teardown(() => server.kill());
  const resolver = new Resolver();
  resolver.setServers([`127.0.0.1:${port}`]);
  await until(() => resolver.resolve4('site.test'));
  const remote = hookedRemote(t, [url]);
  remote.git('config', 'gitroots.dnsServer', `127.0.0.1:${port}`);
  return remote;
}

/** A PATH with what the hook needs, and of the DNS tools only these. */
function pathWith(remote, ...tools) {
  const bin = join(remote.root, `bin-${tools.join('-')}`);
  mkdirSync(bin);
  for (const tool of ['git', 'curl', 'awk', 'sed', 'sort', 'cut', 'grep', 'sleep', ...tools]) {
    symlinkSync(execFileSync('sh', ['-c', `command -v ${tool}`], { encoding: 'utf8' }).trim(), join(bin, tool));
  }
  return { PATH: bin };
}

test.serial('shellcheck finds nothing in the hook', (t) => {
  t.like(spawnSync('shellcheck', ['--shell=sh', hookFile], { encoding: 'utf8' }), { status: 0, stdout: '' });
});

for (const tool of ['dig', 'host']) {
  test.serial(`with ${tool}, the hook tells the first server by priority that takes a connection`, async (t) => {
    const [second, third] = [await listener(t), await listener(t)];
    const records = [
      [third.port, 100, 900],
      [await freePort(), 5, 0],
      [second.port, 20, 0],
    ];
    const remote = await withDns(t, 'http+srv://site.test/behind/proxy', records);
    t.deepEqual(await remote.feed(undefined, pathWith(remote, tool)), quiet);
    t.like(second.requests, [{ path: '/behind/proxy/webhook', headers: { host: `node.site.test:${second.port}` } }]);
    t.is(third.requests.length, 0);
  });
}

test.serial('servers of one priority share the pushes by weight', async (t) => {
  const [light, heavy] = [await listener(t), await listener(t)];
  const remote = await withDns(t, 'http+srv://site.test', [
    [light.port, 1, 1],
    [heavy.port, 1, 3],
  ]);
  for (let push = 0; push < 80; push++) await remote.feed();
  t.is(light.requests.length + heavy.requests.length, 80);
  // 20 are expected; chance alone leaves these bounds less than once in 50,000 runs.
  t.true(light.requests.length > 4 && light.requests.length < 39, `${light.requests.length} of 80`);
});

test.serial('without a record, or a tool to look for one, the plain host is told', async (t) => {
  const daemon = await listener(t);
  const remote = await withDns(t, `http+srv://site.test:${daemon.port}`, []);
  t.deepEqual(await remote.feed(), quiet);
  remote.git('config', 'gitroots.url', `http+srv://localhost:${daemon.port}`);
  t.deepEqual(await remote.feed(undefined, pathWith(remote)), quiet);
  t.is(daemon.requests.length, 2);
});

test.serial('a record whose target is "." means that nobody is told', async (t) => {
  const daemon = await listener(t);
  const remote = await withDns(t, `http+srv://site.test:${daemon.port}`, [[]]);
  t.regex((await remote.feed()).output, /no such service/);
  t.is(daemon.requests.length, 0);
});
