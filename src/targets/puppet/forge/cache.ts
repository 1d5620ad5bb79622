import { createHash } from 'node:crypto';
import { mkdtempSync, renameSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { LRUCache } from 'lru-cache';
import type { ForgeConfig } from '../../../config/sections/puppet.js';
import type { Folder } from '../../../plan/manifest.js';
import { walk } from '../../../plan/paths.js';
import { ifExists, listFolder, makeFolder, removeTree, writeNew, flushPath } from '../../../system/files.js';
import type { Warn } from '../../master.js';
import { contentFile, listingFile, readPack } from './pack.js';
import type { Release } from './release.js';

export interface DownloadCache {
  read(release: Release): Folder | undefined;
  add(release: Release, warn: Warn): Promise<void>;
  /** Removes all but these releases, and those that are new. */
  tidy(inUse: readonly Release[]): Promise<void>;
}

const mostFilesInMemory = 30_000;
/** An environment that fails for another reason uses nothing, but should not download its modules in each run. */
const newForMs = 24 * 3600 * 1000;

export function createDownloadCache(root: string, config: ForgeConfig): DownloadCache {
  const trees = new LRUCache<string, Folder>({
    maxSize: mostFilesInMemory,
    sizeCalculation: (tree) => [...walk(tree)].length + 1,
  });
  return {
    read(release) {
      const folder = join(root, nameOf(release));
      // Another process may have removed or replaced it.
      const stats = ifExists(() => statSync(join(folder, contentFile)));
      if (stats === undefined) return undefined;
      const key = `${folder} ${stats.mtimeMs} ${stats.size}`;
      const tree = trees.get(key) ?? readPack(folder);
      if (tree !== undefined && !trees.has(key)) trees.set(key, tree);
      return tree;
    },

    async add(release, warn) {
      makeFolder(root, { mode: 0o700 });
      const work = mkdtempSync(join(root, '.download-'));
      try {
        await fill(work, release, config, warn);
        const folder = join(root, nameOf(release));
        // Another run may have been quicker, and be reading its copy.
        if (this.read(release)) return;
        rmSync(folder, { recursive: true, force: true });
        renameSync(work, folder);
      } finally {
        await removeTree(work);
      }
    },

    async tidy(inUse) {
      const kept = new Set(inUse.map(nameOf));
      for (const name of listFolder(root)) {
        const age = Date.now() - (ifExists(() => statSync(join(root, name)).mtimeMs) ?? 0);
        if (!kept.has(name) && age > newForMs) await removeTree(join(root, name));
      }
    },
  };
}

async function fill(folder: string, release: Release, config: ForgeConfig, warn: Warn): Promise<void> {
  const [{ download }, { unpack }] = await Promise.all([import('./api.js'), import('./unpack.js')]);
  const archive = join(folder, 'archive');
  const { deprecated } = await download(release, archive, config);
  const listing = await unpack(archive, join(folder, contentFile), config.max_size_mb);
  rmSync(archive);
  flushPath(join(folder, contentFile));
  writeNew(join(folder, listingFile), JSON.stringify(listing));

  const name = `${release.module} ${release.version}`;
  if (deprecated) warn({ code: 'module_deprecated', message: `The Forge marks ${release.module} as deprecated.` });
  if (listing.skipped.length > 0) {
    const paths = listing.skipped.slice(0, 10).join(', ');
    warn({ code: 'module_entries_skipped', message: `${name}: links and special files are left out: ${paths}` });
  }
}

function nameOf({ forge, module, version, sha256 }: Release): string {
  const hash = createHash('sha256')
    .update(JSON.stringify([forge, module, version, sha256]))
    .digest('hex');
  return `${`${module}-${version}`.replace(/[^\w.+-]/g, '_').slice(0, 100)}-${hash.slice(0, 16)}`;
}
