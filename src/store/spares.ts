import { renameSync } from 'node:fs';
import { basename } from 'node:path';
import type { Folder } from '../plan/manifest.js';
import { ifExists, listFolder, makeFolder } from '../system/files.js';
import { newId } from '../system/ids.js';
import { shareLock } from '../system/lock.js';
import { ContentSupply, flushWithContent, sharedPool } from './content.js';
import type { Generation } from './generation.js';
import { storePath } from './layout.js';
import { liveOf } from './live.js';
import { lockFile, type Store } from './store.js';
import { buildTree, removeBuiltTree } from './tree.js';

/**
 * A tree that is built ahead of need and has never been live. Patching one costs what a push changed, where linking a
 * whole tree costs what the tree holds. Only the process that built a spare knows it, so none is trusted after a crash.
 */
interface Spare {
  readonly path: string;
  readonly manifest: Folder;
}

/** Below this many files, a tree is built from nothing as quickly. */
const worthASpare = 50;

const all = new WeakMap<Store, Map<string, Spare>>();

/** By pool. */
function sparesOf(store: Store): Map<string, Spare> {
  const spares = all.get(store) ?? new Map<string, Spare>();
  all.set(store, spares);
  return spares;
}

export function spareManifests(store: Store): [pool: string, manifest: Folder][] {
  return [...sparesOf(store)].map(([pool, { manifest }]) => [pool, manifest]);
}

/** After a hand edit, which a spare may share. One that is being built is forgotten too. */
export function forgetSpares(store: Store): void {
  all.delete(store);
}

/** Gets a tree ready for the next push: one for each protected environment, and one for all the others. */
export async function prepareSpares(
  store: Store,
  pushed: readonly Generation[],
  isBusy: () => boolean,
  signal: AbortSignal,
): Promise<void> {
  const live = [...liveOf(store.listing.current()).values()];
  const likely = [...pushed, ...live.filter(({ isDefault, pool }) => isDefault || pool === sharedPool)];
  await dropSpares(store, new Set(live.map(({ pool }) => pool)));
  const tried = new Set<string>();
  for (const { pool, manifest: id } of likely) {
    // A push that is waiting already would gain nothing.
    if (signal.aborted || isBusy()) return;
    if (sparesOf(store).has(pool) || tried.has(pool)) continue;
    tried.add(pool);
    const manifest = store.catalog.manifest(id);
    // A spare is only a short cut. Whatever stops it, such as an edited file, is for a sweep or the next build to find.
    if (manifest && manifest.count >= worthASpare) await makeSpare(store, pool, manifest, signal).catch(() => {});
  }
}

async function makeSpare(store: Store, pool: string, manifest: Folder, signal: AbortSignal): Promise<void> {
  const spares = sparesOf(store);
  makeFolder(storePath(store.dir, 'spares'), { owner: store.owner });
  const path = storePath(store.dir, 'spares', newId());
  const unlock = await shareLock(lockFile(store, 'building'), signal);
  try {
    const written = await buildTree(store, new ContentSupply(store, signal), { path, pool, manifest });
    await flushWithContent(store, [pool], written);
    spares.set(pool, { path, manifest });
  } catch (error) {
    await removeBuiltTree(path);
    throw error;
  } finally {
    await unlock();
  }
}

/** Moves the pool's spare to `path`, and gives its manifest. */
export function takeSpare(store: Store, pool: string, path: string): Folder | undefined {
  const spare = sparesOf(store).get(pool);
  if (spare === undefined) return undefined;
  sparesOf(store).delete(pool);
  return ifExists(() => {
    renameSync(spare.path, path);
    return spare.manifest;
  });
}

/** Removes each spare but those that this process has for `pools`. */
export async function dropSpares(store: Store, pools: ReadonlySet<string>): Promise<void> {
  const spares = sparesOf(store);
  for (const pool of spares.keys()) if (!pools.has(pool)) spares.delete(pool);
  const kept = new Set([...spares.values()].map(({ path }) => basename(path)));
  for (const name of listFolder(storePath(store.dir, 'spares'))) {
    if (kept.has(name)) continue;
    // Renamed first: if we die half way, the process that built it must not find the remains under their old name.
    const doomed = storePath(store.dir, 'spares', newId());
    ifExists(() => renameSync(storePath(store.dir, 'spares', name), doomed));
    await removeBuiltTree(doomed);
  }
}
