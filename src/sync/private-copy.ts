import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { Failure } from '../system/errors.js';
import type { Folder } from '../plan/manifest.js';
import { directoryOf } from '../plan/naming.js';
import { buildTree } from '../store/tree.js';
import { runCommand } from '../system/command.js';
import { makeFolder, removeTree } from '../system/files.js';
import type { RunState } from './run-state.js';

/** Commands work in a copy under `state_dir`: what they write there reaches neither the store nor an environment. */
export async function withPrivateCopy<T>(
  run: RunState,
  { order, pool }: { readonly order: { readonly name: string }; readonly pool: string },
  manifest: Folder,
  use: (path: string) => Promise<T>,
): Promise<T> {
  if (run.dryRun) throw new Failure('dry_run', 'A dry run writes no tree.');
  const { store } = run.target;
  const copies = join(store.stateFolder, 'copies');
  makeFolder(copies, { mode: 0o700 });
  const parent = mkdtempSync(`${copies}/`);
  try {
    const path = join(parent, directoryOf(order.name));
    await buildTree(store, run.supply, { path, pool, manifest, isPrivate: true });
    return await use(path);
  } finally {
    await removeTree(parent).catch(async () => {
      // A command may have made a folder read-only.
      await runCommand(['chmod', '-R', 'u+rwX', parent], { timeout: 60 });
      await removeTree(parent);
    });
  }
}
