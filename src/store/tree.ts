import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Folder, Node } from '../plan/manifest.js';
import { changes, walk, type Change } from '../plan/paths.js';
import { entryName, modeOf, poolPath, sharedPool, type ContentSupply } from './content.js';
import type { Finding } from './disk/inspect.js';
import { step } from './disk/work.js';
import { onDisk } from './disk/threads.js';
import type { Generation } from './generation.js';
import { generationPath, recordPath } from './layout.js';
import type { Store } from './store.js';

export interface TreeSpec {
  readonly path: string;
  readonly pool: string;
  readonly manifest: Folder;
  /** What is at `path` already. Without it, `path` must not exist. */
  readonly from?: Folder;
  /** A tree that shares no inode with the store, and belongs to this process's user. */
  readonly isPrivate?: boolean;
  /** Called for stored content that was edited through one of its links. */
  readonly onEdited?: () => void;
}

/** Makes the tree of a manifest, and gives the paths that have to be flushed for it to last. */
export async function buildTree(store: Store, supply: ContentSupply, spec: TreeSpec): Promise<string[]> {
  const { path: root, pool, manifest, from, isPrivate = false } = spec;
  const edits: Change[] = from ? [...changes(from, manifest)] : [{ path: '', after: manifest }];
  await supply.provide(
    pool,
    edits.flatMap(({ path, after }) => (after ? [[path, after] as const] : [])),
    spec.onEdited,
  );

  const copies = store.copies || isPrivate;
  const written = new Set<string>();
  let steps = '';
  let files = 0;
  const add = (path: string, node: Node): void => {
    files += copies && node.kind === 'file' ? 4 + (store.catalog.stamp(node.id)?.size ?? 0) / 16_384 : 1;
    if (node.kind === 'file') steps += step('file', path, entryName(node));
    else steps += node.kind === 'link' ? step('link', path, node.target) : step('folder', path);
    if (node.kind === 'file' ? copies : node.kind !== 'link') written.add(`${root}/${path}`);
    if (node.kind === 'folder') for (const [name, child] of node.entries) add(`${path}/${name}`, child);
  };
  for (const { path, before, after } of edits) {
    written.add(dirname(`${root}/${path}`));
    if (before) steps += step('remove', path);
    if (before?.kind === 'folder') files += before.count;
    if (after) add(path, after);
  }
  // A protected environment waits for no other's thread.
  const isUrgent = pool !== sharedPool;
  const owner = isPrivate ? undefined : store.owner;
  await onDisk({ type: 'build', root, pool: poolPath(store, pool), copies, owner, steps }, files, isUrgent);
  return [...written];
}

/** How a generation's tree differs from its manifest. One that has expired meanwhile has no findings. */
export async function inspectTree(
  store: Store,
  { id, pool }: Generation,
  manifest: Folder,
  readsAll: boolean,
): Promise<Finding[]> {
  const root = generationPath(store.dir, id);
  const isKept = (): boolean => existsSync(recordPath(store.dir, id));
  store.catalog.refresh();
  let expected = '';
  let files = manifest.count;
  for (const [path, node] of walk(manifest)) {
    if (node.kind === 'file') {
      const stamp = store.catalog.stamp(node.id);
      expected += `${path}\0f${stamp?.size} ${stamp?.mtime} ${modeOf(node)} ${stamp?.crc}\0`;
      if (readsAll) files += (stamp?.size ?? 0) / 16_384;
    } else {
      expected += `${path}\0${node.kind === 'link' ? `l${node.target}` : 'd'}\0`;
    }
  }
  try {
    const findings = await onDisk({ type: 'inspect', root, readsAll, expected }, files, pool !== sharedPool);
    return isKept() ? findings : [];
  } catch (error) {
    if (isKept()) throw error;
    return [];
  }
}

/** `files` is about how many it holds, if that is known. */
export async function removeBuiltTree(root: string, files = Infinity): Promise<void> {
  await onDisk({ type: 'remove', root }, files);
}
