import * as fs from 'node:fs';
import { join, relative } from 'node:path';
import type { Folder } from '../plan/manifest.js';
import { directoryOf } from '../plan/naming.js';
import { listFolder, writeNew } from '../system/files.js';
import type { ContentSupply, OnEdited } from './content.js';
import { flush } from './flush.js';
import type { Generation } from './generation.js';
import { generationPath, recordPath, storePath } from './layout.js';
import { takeSpare } from './spares.js';
import type { Store } from './store.js';
import { buildTree, removeBuiltTree } from './tree.js';

/** A whole tree beside the live one. Until it has a record, it is garbage to any later run. */
export interface Staged {
  readonly generation: Generation;
  readonly manifest: Folder;
  readonly fromSpare: boolean;
  readonly unflushed: readonly string[];
}

export async function stageGeneration(
  store: Store,
  supply: ContentSupply,
  generation: Generation,
  manifest: Folder,
  onEdited: OnEdited,
): Promise<Staged> {
  const order = { path: generationPath(store.dir, generation.id), pool: generation.pool, manifest, onEdited };
  const from = takeSpare(store, generation.pool, order.path);
  try {
    const unflushed = await buildTree(store, supply, { ...order, from });
    return { generation, manifest, fromSpare: from !== undefined, unflushed };
  } catch (error) {
    await removeGeneration(store, generation.id, manifest.count);
    // The fault may have been the spare's.
    if (from !== undefined) return stageGeneration(store, supply, generation, manifest, onEdited);
    throw error;
  }
}

/** Records staged generations and flushes all that they are made of. Only then may they be switched to. */
export async function seal(store: Store, supply: ContentSupply, batch: readonly Staged[]): Promise<void> {
  const content = supply.unflushed();
  const paths = new Set([...content.paths, store.catalog.file, storePath(store.dir, 'generations')]);
  store.catalog.save(batch.map(({ manifest }) => manifest));
  for (const { generation, unflushed } of batch) {
    const record = recordPath(store.dir, generation.id);
    writeNew(record, `${JSON.stringify(generation)}\n`, { owner: store.owner });
    for (const path of [record, ...unflushed]) paths.add(path);
  }
  await flush(store.dir, [...paths]);
  content.flushed();
}

export function linkPath(store: Store, environment: string): string {
  return join(store.dir, directoryOf(environment));
}

/** The switch: one rename, so a reader finds the old generation or the new one. */
export function switchTo(store: Store, generation: Generation): void {
  const path = generationPath(store.dir, generation.id);
  const fresh = storePath(store.dir, 'next');
  fs.rmSync(fresh, { force: true });
  fs.symlinkSync(store.absoluteLinks ? path : relative(store.dir, path), fresh);
  if (store.owner) fs.lchownSync(fresh, store.owner.uid, store.owner.gid);
  fs.renameSync(fresh, linkPath(store, generation.environment));
}

export function removeLink(store: Store, environment: string): void {
  const path = linkPath(store, environment);
  if (fs.lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink()) fs.unlinkSync(path);
}

/** Each generation on disk, and whether it has a record. */
export function listGenerations(store: Store): Map<string, boolean> {
  const generations = new Map<string, boolean>();
  for (const name of listFolder(storePath(store.dir, 'generations'))) {
    if (name.endsWith('.json')) generations.set(name.slice(0, -5), true);
    else if (!generations.has(name)) generations.set(name, false);
  }
  return generations;
}

export async function removeGeneration(store: Store, id: string, files?: number): Promise<void> {
  // The record goes first, so that what a crash leaves is never taken for a whole tree.
  fs.rmSync(recordPath(store.dir, id), { force: true });
  await removeBuiltTree(generationPath(store.dir, id), files);
}
