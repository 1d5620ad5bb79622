import { digest } from '../system/digest.js';
import type { Folder } from './manifest.js';

/**
 * What a layer is, as plain data. It is fingerprinted, stored with each generation and shown by `status --json`, and
 * it is enough to load the same tree again, for a rollback or on another node.
 */
export interface LayerInfo {
  /** `source` and `module` are git commits, which the core loads. A master loads any other kind. */
  readonly kind: string;
  readonly name: string;
  /** Never holds a password or token. */
  readonly remote?: string;
  /** The full ref that was followed, such as `refs/heads/main`. Absent for a fixed commit. */
  readonly ref?: string;
  readonly commit?: string;
  readonly version?: string;
  /** The subfolder that is taken. */
  readonly root: string;
  /** Where it is placed. */
  readonly mount: string;
  /** It replaces whatever earlier layers have at `mount`. Otherwise the earlier layer wins, path by path. */
  readonly replaces?: boolean;
  /** Paths below `root` that are left out. */
  readonly exclude?: readonly string[];
  /** Whatever else its master needs to load it again. */
  readonly detail?: Readonly<Record<string, string>>;
}

/** A layer with its whole tree, before `root`, `exclude` and `mount` apply. */
export interface Layer {
  readonly info: LayerInfo;
  readonly tree: Folder;
  /** If it lacks its root, or disagrees with an earlier layer, that is only a warning. */
  readonly isOptional?: boolean | undefined;
}

/** Whether two lists of layers give the same files, whichever refs led to them. */
export function sameContent(a: readonly LayerInfo[], b: readonly LayerInfo[]): boolean {
  return contentOf(a) === contentOf(b);
}

/** Leaves out remotes and their names, which each master may spell in its own way. */
export function contentOf(layers: readonly LayerInfo[]): string {
  const parts = layers.map(({ commit, version, root, mount }) => [commit, version, root, mount]);
  return digest(parts, 16);
}
