import { statSync } from 'node:fs';
import { join } from 'node:path';
import { ifExists, listFolder, removeTree } from '../system/files.js';
import { findPointers, type Pointers } from './lfs-pointers.js';
import type { Mirror } from './mirror.js';

/** A build may be about to read a newer file. */
const dayMs = 86_400_000;

/** Removes a mirror's LFS objects that neither these commits nor its branches have, and what cut-off downloads left. */
export async function tidyLfs(mirror: Mirror, commits: Iterable<string>, signal: AbortSignal): Promise<void> {
  const storage = join(mirror.gitDir, 'lfs');
  const inside = (folder: string): string[] => listFolder(folder).map((name) => join(folder, name));
  const isOld = (path: string): boolean => Date.now() - (ifExists(() => statSync(path).mtimeMs) ?? Infinity) > dayMs;

  const requests = inside(storage).filter((path) => path.startsWith(join(storage, 'request-')));
  const leftovers = [...requests, ...inside(join(storage, 'incomplete')), ...inside(join(storage, 'tmp'))];
  const objects = inside(join(storage, 'objects')).flatMap(inside).flatMap(inside);
  const unused = new Map(objects.filter(isOld).map((path) => [path.slice(-64), path]));
  const keep = (pointers: Pointers): void =>
    pointers.forEach((one) => ('oid' in one ? unused.delete(one.oid) : keep(one)));
  for (const commit of new Set([...commits, ...(mirror.refs()?.branches.values() ?? [])])) {
    if (unused.size === 0) break;
    signal.throwIfAborted();
    // A commit that cannot be read cannot be deployed either.
    await mirror
      .treeOf(commit)
      .then(findPointers)
      .then(keep, () => {});
  }
  for (const path of [...leftovers.filter(isOld), ...unused.values()]) await removeTree(path);
}
