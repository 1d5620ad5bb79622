import { lstatSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Folder } from '../plan/manifest.js';
import { directoryOf } from '../plan/naming.js';
import { nodeAt } from '../plan/paths.js';
import { encodeName } from '../system/names.js';
import { copyAside } from './aside.js';
import { entryName, poolPath } from './content.js';
import type { Finding } from './disk/inspect.js';
import type { Generation } from './generation.js';
import { generationPath } from './layout.js';
import { forgetSpares } from './spares.js';
import type { Store } from './store.js';
import { inspectTree } from './tree.js';

export interface Edit extends Pick<Finding, 'path' | 'kind'> {
  /** Where the edited version was put. */
  readonly kept?: string | undefined;
}

/**
 * Makes the function that finds a generation's hand edits. With `keepFor`, a run's id, it keeps them aside, and sees to
 * it that no new tree gets the edited inodes.
 */
export function editFinder(store: Store, readsAll: boolean, keepFor: string | undefined) {
  /** By inode: one copy serves all environments that share it. */
  const copies = new Map<bigint, string>();

  function keep(run: string, generation: Generation, manifest: Folder, path: string): string {
    const edited = join(generationPath(store.dir, generation.id), path);
    const { ino } = lstatSync(encodeName(edited), { bigint: true });
    const kept = copies.get(ino) ?? copyAside(store, run, join(directoryOf(generation.environment), path), edited);
    copies.set(ino, kept);
    // An edit that has kept size and mtime would pass the check of the entry.
    const node = nodeAt(manifest, path);
    const entry = node?.kind === 'file' && join(poolPath(store, generation.pool), entryName(node));
    if (entry && lstatSync(entry, { bigint: true, throwIfNoEntry: false })?.ino === ino) rmSync(entry);
    return kept;
  }

  return async (generation: Generation): Promise<Edit[]> => {
    const manifest = store.catalog.manifest(generation.manifest);
    if (manifest === undefined) return [{ path: '', kind: 'modified' }];
    const findings = await inspectTree(store, generation, manifest, readsAll);
    if (keepFor !== undefined && findings.length > 0) forgetSpares(store);
    return findings.map(({ path, kind, worthKeeping }) => {
      const kept = keepFor !== undefined && worthKeeping ? keep(keepFor, generation, manifest, path) : undefined;
      return { path, kind, kept };
    });
  };
}
