import { existsSync, rmSync, statSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import type { Config } from '../../config/schema.js';
import { whoami } from '../../system/access.js';
import { Failure, errorCode } from '../../system/errors.js';
import { listFolder, makeFolder, writeAtomically } from '../../system/files.js';
import type { CachedNode, CompiledTarget, FactCache } from './compiler.js';
import { masterCacheOf } from './masters.js';

// Masters write their caches for themselves alone, and an ACL does not outlast the next write. So root makes a copy.

export interface Facts extends FactCache {
  /** When the copy was made, if this is one. */
  readonly copiedAt?: Date;
}

const copyOf = ({ state_dir }: Config, target: string): string => join(state_dir, 'impact', target, 'facts');

/** The master's cache, or its copy if this user cannot read that. */
export async function openFacts(config: Config, name: string, target: CompiledTarget): Promise<Facts> {
  const cache = masterCacheOf(target);
  try {
    for (const node of cache.names()) if (await cache.read(node)) break;
    return cache;
  } catch (error) {
    if (errorCode(error) !== 'EACCES') throw error;
  }
  const folder = copyOf(config, name);
  if (!existsSync(folder)) {
    const advice = 'Run "sudo gitroots impact ENV" once, which copies them.';
    throw new Failure('facts_unreadable', `${whoami()} cannot read the nodes' facts in ${cache.folder}. ${advice}`);
  }
  const names = (): string[] => listFolder(folder).flatMap((file) => (file[0] === '.' ? [] : decodeURIComponent(file)));
  const known = new Set(names());
  return {
    folder,
    copiedAt: statSync(folder).mtime,
    names,
    async read(node) {
      if (!known.has(node)) return undefined;
      return JSON.parse(gunzipSync(await readFile(join(folder, encodeURIComponent(node)))).toString()) as CachedNode;
    },
  };
}

/** Root reads the cache. The function that this gives writes the copy, and is for the owner of `state_dir`. */
export async function readForCopy(config: Config, name: string, target: CompiledTarget): Promise<() => void> {
  const [cache, files] = [masterCacheOf(target), new Map<string, Buffer>()];
  for (const node of cache.names()) {
    const found = await cache.read(node);
    if (found) files.set(encodeURIComponent(node), gzipSync(JSON.stringify(found)));
  }
  return () => {
    const folder = copyOf(config, name);
    makeFolder(folder, { mode: 0o700 });
    for (const [file, bytes] of files) writeAtomically(join(folder, file), bytes, { mode: 0o600 });
    for (const file of listFolder(folder)) if (!files.has(file)) rmSync(join(folder, file), { force: true });
  };
}

/** Why a node cannot be compiled. */
export function noFacts({ folder, copiedAt }: Facts): string {
  const again = copiedAt ? ', and copy the facts again with "sudo gitroots hand-over"' : '';
  return `${folder} has no facts of it. Check the name, or let the node run once${again}.`;
}
