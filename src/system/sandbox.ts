import { existsSync, statSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { runCommand, type CommandOptions, type CommandResult } from './command.js';
import { Failure } from './errors.js';

export interface SandboxOptions extends Pick<CommandOptions, 'timeout' | 'input' | 'keep' | 'signal' | 'onOutput'> {
  /** What it may read besides the system's programs and libraries: the real paths, by the paths that it sees. */
  readonly mounts?: Readonly<Record<string, string>>;
  /** It gets a folder to write to, as `HOME` and `TMPDIR`. That is in memory, and ends with it. */
  readonly hasScratch?: boolean;
  /** As the command sees it. */
  readonly cwd?: string;
  /** Its only variables, besides `PATH` and `LANG`. Other users can see them in the list of processes. */
  readonly env?: Readonly<Record<string, string>>;
}

const script = fileURLToPath(new URL('../../templates/sandbox.sh', import.meta.url));
const system = [
  ...['bin', 'lib', 'lib64'].flatMap((name) => [`/${name}`, `/usr/${name}`]),
  ...['/usr/libexec', '/usr/share', '/etc/ld.so.cache', '/dev/null', '/dev/urandom'],
];
const scratch = { HOME: '/scratch', TMPDIR: '/scratch' };
// The kernel counts the threads of all the user's processes, and other services run as nobody too.
const limits = ['prlimit', `--data=${2 ** 30}`, '--nproc=512', '--core=0', '--'];

/**
 * Runs code that nobody has vouched for. It has no network, can write nowhere but in its scratch folder, and sees neither other processes nor
 * this one's variables. All that it starts ends with it. Where the machine allows no sandbox, this throws
 * `sandbox_unavailable`, and nothing has run.
 */
export async function runSandboxed(argv: readonly string[], options: SandboxOptions): Promise<CommandResult> {
  const result = await enter(argv, options);
  if (result.ok || result.timedOut || options.signal?.aborted) return result;
  const { ok, ending, stderr } = await enter(['true'], { timeout: 60 });
  if (ok) return result;
  throw new Failure(
    'sandbox_unavailable',
    `This machine allows no sandbox (${stderr.trim() || `unshare ${ending}`}). It needs util-linux 2.32, and ` +
      'user, mnt, net, pid and ipc namespaces: check RestrictNamespaces in the systemd unit, the sysctls ' +
      "user.max_user_namespaces and kernel.apparmor_restrict_unprivileged_userns, and a container's rights.",
  );
}

function enter(argv: readonly string[], { mounts = {}, cwd = '/', env = {}, hasScratch, ...options }: SandboxOptions) {
  // Root needs no user namespace, but has to become somebody else: no limit on processes holds for it.
  const [asRoot, asNobody] =
    process.getuid?.() === 0
      ? [[], ['--reuid=65534', '--regid=65534', `--groups=${[65534, ...groupsOf(mounts)].join()}`]]
      : [['--user', '--map-root-user'], []];
  const paths = { ...Object.fromEntries(system.filter(existsSync).map((path) => [path, path])), ...mounts };
  const variables = Object.entries({ PATH: '/usr/bin:/bin', LANG: 'C.UTF-8', ...(hasScratch && scratch), ...env });
  return runCommand(
    [
      ...['env', '-i', 'PATH=/usr/bin:/bin:/usr/sbin:/sbin'],
      ...['unshare', ...asRoot, '--mount', '--net', '--ipc', '--pid', '--kill-child', '--'],
      ...[
        'sh',
        script,
        hasScratch ? scratch.HOME : '',
        ...Object.entries(paths).flatMap(([inside, outside]) => [outside, inside]),
        '--',
      ],
      ...['setpriv', ...asNobody, '--no-new-privs', '--bounding-set=-all', '--inh-caps=-all', '--'],
      ...limits,
      ...['env', '-i', '-C', cwd, '--', ...variables.map(([name, value]) => `${name}=${value}`), ...argv],
    ],
    { ...options, cwd: '/' },
  );
}

/** With a target's `group`, only that group may read its trees. Root's own is never given. */
function groupsOf(mounts: Readonly<Record<string, string>>): number[] {
  return [...new Set(Object.values(mounts).map((path) => statSync(path).gid))].filter((gid) => gid !== 0);
}
