import { rmSync } from 'node:fs';
import { listFolder } from '../system/files.js';
import type { Generation } from './generation.js';
import { generationPath, recordPath, storePath } from './layout.js';
import { readRecord } from './live.js';
import type { Store } from './store.js';
import { removeBuiltTree } from './tree.js';

/** Each generation on disk, and whether it has a record. */
export function listGenerations(store: Store): Map<string, boolean> {
  const generations = new Map<string, boolean>();
  for (const name of listFolder(storePath(store.dir, 'generations'))) {
    if (name.endsWith('.json')) generations.set(name.slice(0, -5), true);
    else if (!generations.has(name)) generations.set(name, false);
  }
  return generations;
}

export function retainedGenerations(store: Store): Generation[] {
  return [...listGenerations(store).keys()].flatMap((id) => readRecord(store.dir, id) ?? []);
}

export async function removeGeneration(store: Store, id: string, files?: number): Promise<void> {
  // The record goes first, so that what a crash leaves is never taken for a whole tree.
  rmSync(recordPath(store.dir, id), { force: true });
  await removeBuiltTree(generationPath(store.dir, id), files);
}
