import { lstatSync, readFileSync, realpathSync } from 'node:fs';
import { Failure } from '../../system/errors.js';
import { isWithin } from '../../plan/paths.js';
import { runCommand, runOrFail } from '../../system/command.js';

// Trees that others' commands have worked in. One may hold a mount of this machine's /dev, or of anything else.
// --one-file-system does not see a bind mount from the same file system, so the mount table is read as well.

const timeout = 24 * 3600;

export async function removeUnmounted(path: string): Promise<void> {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  if (stats === undefined) return;
  if (stats.isDirectory()) refuseMounts(path, 'at or below');
  const remove = ['rm', '-rf', '--one-file-system', '--', path];
  if ((await runCommand(remove, { timeout })).ok) return;
  // Some tools, such as Go, leave read-only folders.
  await runCommand(['find', path, '-xdev', '-type', 'd', '!', '-perm', '-700', '-exec', 'chmod', 'u+rwx', '{}', ';'], {
    timeout,
  });
  await runOrFail('remove_failed', remove, { timeout });
}

/** Keeps owners, modes, hard links, devices and extended attributes, and shares blocks where it can. */
export async function copyUnmounted(from: string, to: string, signal: AbortSignal): Promise<void> {
  refuseMounts(from, 'below');
  const copy = ['cp', '--archive', '--reflink=auto', '--one-file-system', '--no-target-directory', '--', from, to];
  await runOrFail('copy_failed', copy, { timeout, signal });
}

export function refuseMounts(folder: string, where: 'below' | 'at or below'): void {
  const real = realpathSync(folder);
  const mount = mountPoints().find((point) => isWithin(point, real) && (point !== real || where !== 'below'));
  if (mount === undefined) return;
  throw new Failure(
    'mount_in_the_way',
    `something is mounted at ${mount}, and gitroots never copies or removes across a mount. Unmount it first.`,
  );
}

function mountPoints(): string[] {
  const unescape = (_: string, octal: string): string => String.fromCharCode(parseInt(octal, 8));
  const lines = readFileSync('/proc/self/mountinfo', 'utf8').trimEnd().split('\n');
  return lines.map((line) => (line.split(' ')[4] ?? '').replace(/\\([0-7]{3})/g, unescape));
}
