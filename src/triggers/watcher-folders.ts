import { join } from 'node:path';
import { watch } from 'chokidar';
import { messageOf } from '../system/errors.js';
import type { Log } from '../engine/part.js';

export interface FolderWatch {
  readonly ready: Promise<void>;
  close(): Promise<void>;
}

/**
 * Reports changes to the wanted entries of some folders. It neither descends nor follows links, so it costs one inotify
 * watch a folder, however many files lie behind the links.
 */
export function watchFolders(
  folders: readonly string[],
  wanted: (path: string) => boolean,
  changed: (path: string) => void,
  log: Log,
): FolderWatch {
  const watcher = watch([...folders], {
    depth: 0,
    followSymlinks: false,
    ignoreInitial: true,
    ignorePermissionErrors: true,
    atomic: false,
    ignored: (path) => !folders.includes(path) && !wanted(path),
  });
  watcher.on('all', (_, path) => changed(path));
  // Chokidar makes no event of a link that a folder has replaced in one go.
  watcher.on('raw', (_, name, details) => {
    const folder = (details as { watchedPath?: string }).watchedPath ?? '';
    if (name && folders.includes(folder) && wanted(join(folder, name))) changed(join(folder, name));
  });
  watcher.on('error', (error) => log.warn(`Cannot watch ${folders.join(', ')}: ${messageOf(error)}`));
  let settle = (): void => {};
  const ready = new Promise<void>((resolve) => (settle = resolve));
  watcher.once('ready', settle);
  return { ready, close: () => watcher.close().finally(settle) };
}
