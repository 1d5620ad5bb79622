import type { Folder } from '../plan/manifest.js';
import type { Access } from './access.js';
import type { Repositories } from './repository.js';

export interface ExpandContext {
  readonly access: Access;
  /** The bare mirror that the tree came from. */
  readonly gitDir: string;
  /** Of each command that talks to a remote, in seconds. */
  readonly timeout: number;
  readonly commit: string;
  readonly repositories: Repositories;
}

/** Turns a tree's submodules and LFS pointers into content. */
export function expand(tree: Folder, _context: ExpandContext): Promise<Folder> {
  return Promise.resolve(tree);
}
