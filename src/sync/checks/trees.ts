import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { crc32 } from 'node:zlib';
import { readWhole } from '../../plan/content.js';
import type { LayerInfo } from '../../plan/layer.js';
import type { File, Folder } from '../../plan/manifest.js';
import { changes, walk } from '../../plan/paths.js';
import { generationPath, liveIn, type Generation, type Store } from '../../store/index.js';
import { ifExists } from '../../system/files.js';
import { encodeName } from '../../system/names.js';
import type { Checks, Tree } from '../../targets/checks.js';
import { protectedGenerations, type Target } from '../target.js';
import type { Code } from './judge.js';

/** A generation on disk, staged or live. */
export function builtTree({ dir, catalog }: Store, { id, layers }: Generation, manifest: Folder): Tree {
  const read = (path: string, file: File): Promise<Buffer | undefined> => {
    const bytes = ifExists(() => readFileSync(encodeName(join(generationPath(dir, id), path))));
    // The verdict on a hand edit must not be remembered for what is in git.
    return Promise.resolve(bytes && crc32(bytes) === catalog.stamp(file.id)?.crc ? bytes : undefined);
  };
  return { manifest, layers, read };
}

/** For a dry run, which builds nothing. */
export function plannedTree(layers: readonly LayerInfo[], manifest: Folder): Tree {
  return { manifest, layers, read: (_, file) => readWhole(file) };
}

/** The code in `tree` that `base` does not have at the same path. `only` narrows it to these contents. */
export async function changedCode(
  checks: Checks,
  base: Folder,
  tree: Tree,
  only?: ReadonlySet<string>,
): Promise<Code[]> {
  const readingOf = await checks.readerOf(tree);
  const code: Code[] = [];
  let seen = 0;
  for (const { path: top, before, after } of changes(base, tree.manifest)) {
    if (after === undefined || (after.kind === 'file' && before?.kind === 'file' && after.id === before.id)) continue;
    for (const [path, file] of after.kind === 'folder' ? walk(after, undefined, top) : [[top, after] as const]) {
      // A large branch must not hold up the event loop, and with it a protected environment.
      if (++seen % 200 === 0) await setImmediate();
      const reading = file.kind === 'file' && only?.has(file.id) !== false && (await readingOf(path));
      if (reading) code.push({ ...reading, path, file });
    }
  }
  return code;
}

/** What a new branch is compared with. */
export function liveDefault(target: Target): Generation | undefined {
  const {
    base,
    protected: [production],
  } = target.master.naming;
  const name = protectedGenerations(target).find(({ isDefault }) => isDefault)?.environment ?? base ?? production;
  return name === undefined ? undefined : liveIn(target.store, name);
}
