import { runCommand } from './command.js';

const mountReadOnly = 'mount --rbind "$0" "$0" && mount -o remount,bind,ro "$0" && exec "$@"';
const prefixes = new Map<string, Promise<string[]>>();

/**
 * What to put before a command so that it sees `folder` read-only, in a mount namespace of its own. The list is empty
 * where the kernel or a container allows no such namespace.
 */
export function readOnlyPrefix(folder: string): Promise<string[]> {
  let prefix = prefixes.get(folder);
  if (prefix === undefined) prefixes.set(folder, (prefix = probe(folder)));
  return prefix;
}

async function probe(folder: string): Promise<string[]> {
  const asUser = process.getuid?.() === 0 ? [] : ['--user', '--map-current-user', '--keep-caps'];
  const prefix = ['unshare', ...asUser, '--mount', '--', 'sh', '-c', mountReadOnly, folder];
  return (await runCommand([...prefix, 'true'], { timeout: 30 })).ok ? prefix : [];
}
