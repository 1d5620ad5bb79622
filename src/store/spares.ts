import { renameSync } from 'node:fs';
import { basename } from 'node:path';
import type { Folder } from '../plan/manifest.js';
import { ifExists, listFolder, makeFolder } from '../system/files.js';
import { newId } from '../system/ids.js';
import type { ContentSupply } from './content.js';
import { flush } from './flush.js';
import { storePath } from './layout.js';
import type { Store } from './store.js';
import { buildTree, removeBuiltTree } from './tree.js';

/**
 * A tree that is built ahead of need and has never been live. Patching one costs what a push changed, where linking a
 * whole tree costs what the tree holds. Only the process that built a spare knows it, so none is trusted after a crash.
 */
export interface Spare {
  readonly path: string;
  readonly manifest: Folder;
}

/** Below this many files, a tree is built from nothing as quickly. */
export const worthASpare = 50;

export async function makeSpare(store: Store, supply: ContentSupply, pool: string, manifest: Folder): Promise<void> {
  makeFolder(storePath(store.dir, 'spares'), { owner: store.owner });
  const path = storePath(store.dir, 'spares', newId());
  try {
    const written = await buildTree(store, supply, { path, pool, manifest });
    const content = supply.unflushed();
    await flush(store.dir, [...written, ...content.paths]);
    content.flushed();
    store.spares.set(pool, { path, manifest });
  } catch (error) {
    await removeBuiltTree(path);
    throw error;
  }
}

/** Moves the pool's spare to `path`, and gives its manifest. */
export function takeSpare(store: Store, pool: string, path: string): Folder | undefined {
  const spare = store.spares.get(pool);
  if (spare === undefined) return undefined;
  store.spares.delete(pool);
  return ifExists(() => {
    renameSync(spare.path, path);
    return spare.manifest;
  });
}

/** Removes each spare but those that this process has for `pools`. */
export async function dropSpares(store: Store, pools: ReadonlySet<string>): Promise<void> {
  for (const pool of store.spares.keys()) if (!pools.has(pool)) store.spares.delete(pool);
  const kept = new Set([...store.spares.values()].map(({ path }) => basename(path)));
  for (const name of listFolder(storePath(store.dir, 'spares'))) {
    if (kept.has(name)) continue;
    // Renamed first: if we die half way, the process that built it must not find the remains under their old name.
    const doomed = storePath(store.dir, 'spares', newId());
    renameSync(storePath(store.dir, 'spares', name), doomed);
    await removeBuiltTree(doomed);
  }
}
