import { mkdirSync } from 'node:fs';
import { runOrFail } from '../system/command.js';

/** A writable copy of a generation that shares no inode with it. `to` is made if it is missing. */
export async function copyTree(from: string, to: string): Promise<void> {
  mkdirSync(to, { recursive: true, mode: 0o700 });
  // Hard links within the tree become separate files, so that a write to one does not show in another.
  const options = ['--recursive', '--no-dereference', '--preserve=mode,timestamps', '--reflink=auto'];
  await runOrFail('copy_failed', ['cp', ...options, '--', `${from}/.`, to], { timeout: 3600 });
}
