import type { Folder } from '../plan/manifest.js';
import type { Access } from './access.js';
import { withLfsContent } from './lfs.js';
import type { Repositories } from './repository.js';
import { withSubmodules } from './submodules.js';

export interface ExpandContext {
  readonly access: Access;
  /** The bare mirror that the tree came from. */
  readonly gitDir: string;
  /** Of each command that talks to a remote, in seconds. */
  readonly timeout: number;
  readonly signal?: AbortSignal;
  /** For a protected environment. */
  readonly isUrgent?: boolean;
  readonly commit: string;
  readonly repositories: Repositories;
}

/** Turns a tree's LFS pointers into content, and makes its submodules ready to load. */
export async function expand(tree: Folder, context: ExpandContext): Promise<Folder> {
  return withSubmodules(await withLfsContent(tree, context), context.access.url, context.repositories);
}
