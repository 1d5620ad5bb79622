import { readlinkSync, statSync } from 'node:fs';
import { dirname, isAbsolute, join } from 'node:path';
import type { Log } from '../engine/part.js';
import { watchFolders, type FolderWatch } from './watcher-folders.js';

export interface FileWatcher {
  /** Replaces the list. A file that stays on it misses no change. */
  follow(files: readonly string[]): Promise<void>;
  stop(): Promise<void>;
}

/** Long enough for an editor to finish saving, and for a certificate's key to follow it. */
const quietMs = 300;

/** Calls `changed` once files have been written, replaced, removed or reached through a swapped symlink. */
export function watchFiles(changed: () => void, log: Log): FileWatcher {
  let stamps = new Map<string, string>();
  let current: { key: string; watch: FolderWatch } | undefined;
  let timer: NodeJS.Timeout | undefined;
  let stopped = false;

  function lookSoon(): void {
    clearTimeout(timer);
    if (!stopped) timer = setTimeout(look, quietMs);
  }

  function look(): void {
    const before = stamps;
    stamps = new Map([...before.keys()].map((file) => [file, stampOf(file)]));
    void arm();
    if ([...before].some(([file, stamp]) => stamps.get(file) !== stamp)) changed();
  }

  async function arm(): Promise<void> {
    const entries = new Set([...stamps.keys()].flatMap(entriesOnTheWay));
    const folders = [...new Set([...entries].map((entry) => dirname(entry)))];
    const key = JSON.stringify([...entries, ...folders.map(identityOf)]);
    if (stopped || key === current?.key) return;
    const old = current?.watch.close();
    current = undefined;
    if (folders.length === 0) return old;
    const watch = watchFolders(folders, (path) => entries.has(path), lookSoon, log);
    current = { key, watch };
    await Promise.all([old, watch.ready]);
    lookSoon(); // Nobody was watching for a moment.
  }

  return {
    follow(files) {
      stamps = new Map(files.map((file) => [file, stamps.get(file) ?? stampOf(file)]));
      return arm();
    },
    async stop() {
      stopped = true;
      clearTimeout(timer);
      await current?.watch.close();
    },
  };
}

function stampOf(file: string): string {
  const stats = attempt(() => statSync(file, { bigint: true }));
  return stats ? `${stats.ino} ${stats.size} ${stats.mtimeNs} ${stats.ctimeNs}` : 'missing';
}

/** A watch stays with a folder's inode, so a folder that was made again needs a new one. */
export function identityOf(folder: string): string | undefined {
  const stats = attempt(() => statSync(folder));
  return stats && `${folder} ${stats.ino} ${stats.birthtimeMs}`;
}

/** Each symlink that leads to a file, and the file: Kubernetes and certbot swap a link and touch nothing else. */
function entriesOnTheWay(file: string): string[] {
  const links: string[] = [];
  const ahead = file.split('/');
  let here = '/';
  for (let name = ahead.shift(); name !== undefined && links.length < 40; name = ahead.shift()) {
    const next = join(here, name);
    const target = attempt(() => readlinkSync(next));
    if (target === undefined) {
      here = next;
      if (identityOf(next) === undefined) break; // Its creation is the next thing that can happen.
    } else {
      links.push(next);
      ahead.unshift(...target.split('/'));
      if (isAbsolute(target)) here = '/';
    }
  }
  return [...links, here];
}

export function attempt<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
