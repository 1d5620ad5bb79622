import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { makeRemote } from '../../support/remote.js';
import { scratch, until, writeFiles } from '../../support/scratch.js';

const path = '/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin';

/**
 * Boots the Debian root of setup.d/package.sh with its own systemd, and with no network but loopback. It has no Node.
 * It is also the git server `git.example.com`. `files` are written before the boot, and `binds` are lent read-only.
 */
export async function bootMachine({ files = {}, binds = [] } = {}) {
  const folder = scratch();
  const [root, upper, work] = ['root', 'upper', 'work'].map((name) => join(folder, name));
  for (const each of [root, upper, work]) mkdirSync(each);
  const layers = `lowerdir=${process.env.GITROOTS_TOOLS}/master,upperdir=${upper},workdir=${work},volatile`;
  execFileSync('mount', ['-t', 'overlay', '-o', layers, 'machine', root]);
  writeFiles(root, {
    'etc/hostname': 'master.example.com\n',
    'etc/hosts': '127.0.0.1 master.example.com git.example.com localhost\n',
    'home/git/.gitconfig': '[safe]\ndirectory = *\n',
    'home/git/.ssh/authorized_keys': '',
    ...files,
  });

  const groups = ownControlGroups();
  const options = ['--register=no', '--keep-unit', '--link-journal=no', '--resolv-conf=off', '--console=passive'];
  const enter = `${groups.map((group) => `echo $$ >${group}/cgroup.procs`).join('; ')}; exec "$@"`;
  const boot = [
    '--private-network',
    '--boot',
    '-D',
    root,
    '-M',
    basename(folder),
    ...binds.map((bind) => `--bind-ro=${bind}`),
  ];
  const nspawn = spawn('sh', ['-ec', enter, 'sh', 'systemd-nspawn', '--quiet', ...options, ...boot], {
    stdio: 'ignore',
  });
  const exited = once(nspawn, 'exit');
  const init = await until(() => {
    const pids = readFileSync(`/proc/${nspawn.pid}/task/${nspawn.pid}/children`, 'utf8').trim().split(' ');
    return pids.find((pid) => existsSync(`/proc/${pid}/root/run/systemd/private`));
  });

  const machine = {
    write: (more) => writeFiles(root, more),
    read: (file) => readFileSync(join(root, file), 'utf8'),
    has: (file) => existsSync(join(root, file)),
    addRemote: (name, options) => makeRemote(join(root, 'home/git', name), options),

    /** Runs a script as root in /root, and gives `{ code, output }`. With `answers` by question, it has a terminal. */
    async try(script, { answers } = {}) {
      const shell = answers === undefined ? ['sh', '-ec', script] : ['script', '-qec', script, '/dev/null'];
      const inside = ['env', '-i', '-C', '/root', `PATH=${path}`, 'HOME=/root', 'LANG=C.UTF-8', 'TERM=dumb', ...shell];
      const child = spawn('nsenter', ['--all', '--target', init, ...inside]);
      let output = '';
      for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (output += chunk));
      if (answers === undefined) child.stdin.end();
      for (const [question, answer] of Object.entries(answers ?? {})) {
        child.stdout.on('data', function reply() {
          if (!output.includes(question)) return;
          child.stdout.off('data', reply);
          child.stdin.write(`${answer}\n`);
        });
      }
      const [code] = await once(child, 'close');
      return { code, output: output.replaceAll('\r', '').trim() };
    },

    /** The same, but it gives the output, and throws on a failure. */
    async run(script, options) {
      const { code, output } = await machine.try(script, options);
      if (code !== 0) throw new Error(`"${script}" exited with ${code}:\n${output}`);
      return output;
    },

    /** Waits until a script succeeds. */
    until: (script) => machine.run(`for try in $(seq 600); do ${script} && exit; sleep 0.3; done; exit 1`),

    async stop() {
      process.kill(Number(init), 'SIGKILL');
      await exited;
      execFileSync('umount', [root]);
      rmSync(`/run/systemd/nspawn/propagate/${basename(folder)}`, { recursive: true, force: true });
      for (const group of groups) spawnSync('find', [group, '-depth', '-type', 'd', '-delete']);
    },
  };
  await machine.run(`systemctl is-system-running --wait || systemctl is-active ssh dbus
    useradd --home-dir /home/git --password '*' git`);
  return machine;
}

/** Each machine's systemd manages a control group of its own, below this process's. */
function ownControlGroups() {
  const mine = readFileSync('/proc/self/cgroup', 'utf8');
  const below = (pattern) => pattern.exec(mine)[1];
  if (existsSync('/sys/fs/cgroup/cgroup.controllers'))
    return [mkdtempSync(join('/sys/fs/cgroup', below(/^0::(.*)/m), 'gitroots-test-'))];
  const legacy = mkdtempSync(join('/sys/fs/cgroup/systemd', below(/:name=systemd:(.*)/), 'gitroots-test-'));
  if (!existsSync('/sys/fs/cgroup/unified')) return [legacy];
  const unified = join('/sys/fs/cgroup/unified', below(/^0::(.*)/m), basename(legacy));
  mkdirSync(unified);
  return [legacy, unified];
}
