import { accessSync, constants, lstatSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import type { SaltTarget } from '../../config/sections/salt.js';
import { Failure, errorCode } from '../../system/errors.js';
import type { Warn } from '../master.js';

// Salt keeps each environment's file list for 20 seconds, in <cachedir>/file_lists/roots/<name>.p.

/** A lock older than this was left by a worker that died. */
const staleLockMs = 60_000;
const patienceMs = 10_000;

/** A `cachedir` that does not exist is not the master's, or not on this machine. */
export function canDropFileLists(cachedir: string): boolean {
  for (const folder of [join(cachedir, 'file_lists/roots'), join(cachedir, 'file_lists'), cachedir]) {
    try {
      accessSync(folder, constants.W_OK | constants.X_OK);
      return true;
    } catch (error) {
      if (errorCode(error) !== 'ENOENT') return false;
    }
  }
  return false;
}

export async function dropFileLists(config: SaltTarget, environments: readonly string[], warn: Warn): Promise<void> {
  const folder = join(config.cachedir, 'file_lists/roots');
  if (!canDropFileLists(config.cachedir)) {
    // The built-in template has turned the cache off.
    if (config.config_file !== undefined || !isDenied(folder)) return;
    const message =
      `Cannot write to ${folder}, so new files may stay hidden for 20 seconds. ` +
      'Set "config_file", or "fileserver_list_cache_time: 0" on the master.';
    return warn({ code: 'file_lists_kept', message });
  }
  const listings = environments.flatMap((environment) => {
    const leaf = environment.replace(/[\\:/*?"<>|]/g, (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`);
    if (Buffer.byteLength(leaf) > 252) return [];
    const [list, lock] = [join(folder, `${leaf}.p`), join(folder, `.${leaf}.w`)];
    // The lock is read first: a listing that starts later sees the new tree, and one that has ended is dropped here.
    const holder = holderOf(lock);
    // Salt breaks a lock early if its list is gone, so a locked list stays for now.
    if (holder !== undefined) return { list, lock, holder };
    remove(list);
    return [];
  });

  // A listing that was under way writes the old list back when it ends.
  const deadline = performance.now() + patienceMs;
  for (const { list, lock, holder } of listings) {
    while (holderOf(lock) === holder) {
      if (performance.now() > deadline)
        throw new Failure('file_list_busy', `Salt still holds ${lock}, so its file list may be old. This is retried.`);
      await setTimeout(10);
    }
    remove(list);
  }
}

/** Tells one taking of the lock from the next. */
function holderOf(lock: string): string | undefined {
  const stats = lstatSync(lock, { throwIfNoEntry: false });
  return stats && Math.abs(Date.now() - stats.mtimeMs) < staleLockMs ? `${stats.ino} ${stats.mtimeMs}` : undefined;
}

function remove(path: string): void {
  try {
    unlinkSync(path);
  } catch (error) {
    if (errorCode(error) !== 'ENOENT') throw error;
  }
}

function isDenied(folder: string): boolean {
  try {
    accessSync(folder, constants.W_OK);
    return false;
  } catch (error) {
    return errorCode(error) !== 'ENOENT';
  }
}
