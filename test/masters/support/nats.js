import { spawn } from 'node:child_process';
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Kvm } from '@nats-io/kv';
import { connect } from '@nats-io/transport-node';
import { keyOf } from '../../../dist/parts/fleet/messages.js';
import { freePort, scratch, until } from '../../support/scratch.js';

/** Debian's is 2.9. */
export const newNats = `${process.env.GITROOTS_TOOLS}/nats-new/bin/nats-server`;

/** Starts a server that Debian keeps in sbin, and waits for `ready` in its log. `stop` waits for its end. */
export async function startServer(program, args, ready) {
  const env = { ...process.env, PATH: `${process.env.PATH}:/usr/sbin` };
  const child = spawn(program, args, { env, stdio: ['ignore', 'ignore', 'pipe'] });
  let log = '';
  let over = false;
  child.stderr.on('data', (text) => (log += text));
  child.on('error', (error) => (log += `${error.message}. Run "test/masters/setup fleet".`));
  const kill = () => child.kill('SIGKILL');
  process.on('exit', kill);
  const ended = new Promise((resolve) => child.on('close', resolve)).then(() => {
    over = true;
    process.off('exit', kill);
  });
  await until(() => over || ready.test(log), `${program} to start`);
  if (over) throw new Error(`${program} did not start:\n${log}`);
  return {
    log: () => log,
    signal: (name) => child.kill(name),
    stop(signal = 'SIGKILL') {
      child.kill(signal);
      return ended;
    },
  };
}

/** One real nats-server with JetStream, or a cluster of `count`. `settings` is more of its config file. */
export async function startNats(t, { count = 1, settings = '', program = 'nats-server' } = {}) {
  const root = scratch(t);
  const ports = new Set();
  while (ports.size < 2 * count) ports.add(await freePort());
  const routes = [...ports].slice(count);
  const servers = [...ports].slice(0, count).map((port, at) => {
    const [name, file, store] = [`nats${at}`, join(root, `${at}.conf`), join(root, `${at}`)];
    const peers = JSON.stringify(routes.map((route) => `nats://127.0.0.1:${route}`));
    const cluster = count > 1 ? `cluster { name: test, listen: "127.0.0.1:${routes[at]}", routes: ${peers} }` : '';
    const own = [`server_name: ${name}`, `listen: "127.0.0.1:${port}"`, `jetstream { store_dir: "${store}" }`];
    writeFileSync(file, [...own, cluster, settings, ''].join('\n'));
    let running;
    return {
      name,
      port,
      url: `nats://127.0.0.1:${port}`,
      start: async () => void (running = await startServer(program, ['-c', file], /Server is ready/)),
      stop: (signal) => running?.stop(signal),
      signal: (signal) => running.signal(signal),
      log: () => running.log(),
      wipe: () => rmSync(store, { recursive: true }),
    };
  });
  const nats = {
    servers,
    urls: servers.map(({ url }) => url),
    start: () => Promise.all(servers.map((server) => server.start())),
    stop: (signal) => Promise.all(servers.map(async (server) => server.stop(signal))),
    /** Calls `use` with one of the default fleet's buckets, on a connection of its own. */
    async bucket(kind, use) {
      const connection = await connect({ servers: nats.urls });
      try {
        return await use(await new Kvm(connection).open(`gitroots_default_${kind}`));
      } finally {
        await connection.close();
      }
    },
    /** The claims to restart the target `salt`, each with the time of its last renewal. */
    claims: () =>
      nats.bucket('leases', async (kv) => {
        const { state } = await kv.jsm.streams.info(kv.stream, {
          subjects_filter: `${kv.prefix}.${keyOf('restart', 'salt')}.>`,
        });
        const keys = Object.keys(state.subjects ?? {}).map((subject) => subject.slice(kv.prefix.length + 1));
        const entries = await Promise.all(keys.map((key) => kv.get(key)));
        return entries.flatMap((entry) => (entry ? [{ ...entry.json(), renewed: entry.created }] : []));
      }),
  };
  t?.teardown(() => nats.stop());
  await nats.start();
  return nats;
}
