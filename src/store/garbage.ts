import { lstatSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import type { Folder } from '../plan/manifest.js';
import { listFolder, removeTree } from '../system/files.js';
import { entryName, poolPath } from './content.js';
import type { Generation } from './generation.js';
import { listGenerations } from './generations.js';
import { storePath } from './layout.js';
import { readRecord } from './live.js';
import type { Store } from './store.js';

const monthMs = 30 * 86_400_000;

export function retainedGenerations(store: Store): Generation[] {
  return [...listGenerations(store).keys()].flatMap((id) => readRecord(store.dir, id) ?? []);
}

/** Removes the content that no generation or spare holds. A tree keeps its files even if their entries go. */
export async function collectContent(store: Store): Promise<void> {
  const used = new Map<string, Set<string>>();
  const contents = new Set<string>();
  const manifests: Folder[] = [];
  const mark = (names: Set<string>, folder: Folder): void => {
    if (names.has(`d${folder.id}`)) return;
    names.add(`d${folder.id}`);
    for (const node of folder.entries.values()) {
      if (node.kind === 'folder') mark(names, node);
      if (node.kind !== 'file') continue;
      names.add(entryName(node));
      contents.add(node.id);
    }
  };
  const spares = [...store.spares].map(([pool, { manifest }]) => ({ pool, manifest: manifest.id }));
  for (const { pool, manifest: id } of [...retainedGenerations(store), ...spares]) {
    const manifest = store.catalog.manifest(id);
    if (manifest === undefined) continue;
    const names = used.get(pool) ?? new Set();
    used.set(pool, names);
    manifests.push(manifest);
    mark(names, manifest);
    await setImmediate();
  }
  for (const pool of listFolder(storePath(store.dir, 'content'))) {
    const names = used.get(pool);
    const unused = names ? listFolder(poolPath(store, pool)).filter((name) => !names.has(name)) : [''];
    for (const name of unused) await removeTree(join(poolPath(store, pool), name));
  }
  store.catalog.compact(manifests, contents);
}

/** Removes hand edits and the history of removed environments after a month, and what killed runs left at once. */
export async function collectLeftovers(store: Store, directories: ReadonlySet<string>): Promise<void> {
  for (const shelf of ['edited', 'history']) {
    for (const name of listFolder(storePath(store.dir, shelf))) {
      const path = storePath(store.dir, shelf, name);
      if (!directories.has(name) && Date.now() - lstatSync(path).mtimeMs > monthMs) await removeTree(path);
    }
  }
  for (const folder of [storePath(store.dir), storePath(store.dir, 'history'), store.stateFolder]) {
    for (const name of listFolder(folder)) if (/^\..*\.tmp$/.test(name)) rmSync(join(folder, name), { force: true });
  }
  await removeTree(join(store.stateFolder, 'copies'));
}
