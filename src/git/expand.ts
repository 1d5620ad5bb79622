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

/** Turns a tree's submodules and LFS pointers into content. */
export async function expand(tree: Folder, context: ExpandContext): Promise<Folder> {
  // In this order, since a repository's attributes do not reach into its submodules.
  return withSubmodules(await withLfsContent(tree, context), context.access.url, context.repositories);
}
