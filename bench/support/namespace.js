import { spawnSync } from 'node:child_process';
import { networkInterfaces } from 'node:os';

/** Salt is only ever started where nothing but loopback can be reached. */
export const isCutOff = () =>
  Object.values(networkInterfaces()).every((addresses) => addresses.every(({ internal }) => internal));

/** Runs this program again in namespaces of its own and gives its exit code, or nothing if it has to go on here. */
export function rerunCutOff() {
  const unshare = ['--net', '--pid', '--mount-proc', '--fork', '--kill-child'];
  if (isCutOff() || spawnSync('unshare', [...unshare, 'ip', 'link', 'set', 'lo', 'up']).status !== 0) return undefined;
  // The shell stays, as process 1, to reap orphans.
  const script = ['sh', '-c', 'ip link set lo up && "$@"; exit $?', 'sh'];
  const self = [process.execPath, ...process.execArgv, ...process.argv.slice(1)];
  return spawnSync('unshare', [...unshare, ...script, ...self], { stdio: 'inherit' }).status ?? 1;
}
