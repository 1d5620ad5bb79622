import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { stringify } from 'yaml';
import { freePort, until, writeFiles } from '../../support/scratch.js';

/** The path of `salt`, `salt-run`, `python` and the like. `release` is the folder of another Salt, such as `salt-3006`. */
export const saltBin = (name, release = 'salt') =>
  join(process.env.GITROOTS_TOOLS ?? '/var/cache/gitroots-tests', release, 'bin', name);

/** Runs one of Salt's programs, and gives `{ code, stdout, stderr }`. */
export function runSalt(name, args, { release, ...options } = {}) {
  return new Promise((resolve) => {
    execFile(saltBin(name, release), args, { maxBuffer: 2 ** 28, ...options }, (error, stdout, stderr) =>
      resolve({ code: error ? (error.code ?? error.signal) : 0, stdout, stderr }),
    );
  });
}

/**
 * Configures a master and a minion (id `minion`) on loopback, with all their files below `root`. Nothing runs until
 * `start()`. `master` and `minion` add settings. `target` has the keys that point a gitroots target at this master.
 */
export async function makeSalt(root, { master = {}, minion = {}, release } = {}) {
  const configDir = join(root, 'etc');
  const [publish_port, ret_port] = [await freePort(), await freePort()];
  const own = (role) => ({
    root_dir: join(root, role),
    pki_dir: '/pki',
    cachedir: '/cache',
    sock_dir: '/sock',
    log_file: '/log',
    metadata_server_grains: false,
    enable_fqdns_grains: false,
    enable_gpu_grains: false,
    publish_port,
  });
  const yaml = (settings) => stringify(settings, { version: '1.1' });
  writeFiles(configDir, {
    master: yaml({
      ...own('master'),
      interface: '127.0.0.1',
      ret_port,
      auto_accept: true,
      worker_threads: 3,
      ...master,
    }),
    minion: yaml({
      ...own('minion'),
      id: 'minion',
      master: '127.0.0.1',
      master_port: ret_port,
      acceptance_wait_time: 1,
      random_reauth_delay: 1,
      recon_default: 100,
      recon_max: 500,
      ...minion,
    }),
  });
  const cachedir = join(root, 'master/cache');
  for (const folder of [join(configDir, 'master.d'), cachedir]) mkdirSync(folder, { recursive: true });

  const running = new Map();
  const launch = (role) => {
    const child = spawn(saltBin(`salt-${role}`, release), ['-c', configDir], { stdio: 'ignore', detached: true });
    running.set(role, { child, exited: once(child, 'exit') });
  };
  const end = async (role) => {
    const { child, exited } = running.get(role) ?? {};
    running.delete(role);
    if (child?.exitCode === null) process.kill(-child.pid, 'SIGKILL');
    await exited;
  };
  const json = async (name, args) => {
    const { stdout, stderr } = await runSalt(name, ['-c', configDir, '--out=json', ...args], { release });
    try {
      return JSON.parse(stdout);
    } catch {
      throw new Error(`${name} ${args.join(' ')} gave no JSON:\n${stdout}\n${stderr}`);
    }
  };

  // This stands where systemd would: the master has to outlive the command that restarts it.
  const supervisor = createServer(async (_, response) => {
    if (running.has('master')) {
      await end('master');
      launch('master');
      salt.restarts++;
    }
    response.end();
  });
  await once(supervisor.listen(0, '127.0.0.1').unref(), 'listening');

  const salt = {
    configDir,
    restarts: 0,
    target: {
      config_file: join(configDir, 'master.d/roots.conf'),
      cachedir,
      restart: ['curl', '-fsS', '--noproxy', '*', `http://127.0.0.1:${supervisor.address().port}/`],
    },
    async start() {
      launch('master');
      launch('minion');
      await salt.ready();
    },
    /** Waits until the minion answers, as after a restart. */
    ready: () =>
      until(
        async () => (await json('salt', ['--static', '--timeout=3', 'minion', 'test.ping'])).minion === true,
        'the minion',
        200,
      ),
    /** `salt minion …`: what the running minion returns. */
    minion: async (...args) => (await json('salt', ['--static', '--timeout=120', 'minion', ...args])).minion,
    /** `salt -I … test.ping` */
    byPillar: (match) => json('salt', ['--static', '--timeout=120', '-I', match, 'test.ping']),
    /** `salt-run …` */
    run: (...args) => json('salt-run', args),
    /** `salt-call …` */
    call: async (...args) => (await json('salt-call', args)).local,
    /** Gives `(function, args, keywords)`, which runs one job at a time on the minion, with no start of Python for each. */
    client() {
      const script = fileURLToPath(new URL('salt-client.py', import.meta.url));
      const stdio = ['pipe', 'pipe', 'ignore'];
      const child = spawn(saltBin('python', release), [script, join(configDir, 'master')], { stdio, detached: true });
      running.set(child, { child, exited: once(child, 'exit') });
      const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
      return async (name, args = [], keywords = {}) => {
        child.stdin.write(`${JSON.stringify([name, args, keywords])}\n`);
        return JSON.parse((await lines.next()).value);
      };
    },
    log: (role = 'master') => readFileSync(join(root, role, 'log'), 'utf8'),
    async stop() {
      supervisor.close();
      await Promise.all([...running.keys()].map(end));
    },
  };
  return salt;
}
