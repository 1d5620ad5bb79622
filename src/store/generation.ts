import type { LayerInfo } from '../plan/layer.js';
import type { Move } from '../plan/moved.js';

/** The record beside one built tree. */
export interface Generation {
  /** Matches `[A-Za-z0-9-]+`, and is never used twice. */
  readonly id: string;
  readonly environment: string;
  /** The short name of its branch or tag. */
  readonly branch: string;
  /** Whether that was the default branch. */
  readonly isDefault: boolean;
  /** The first layer's commit, with its subject, author and date. */
  readonly commit: string;
  readonly subject: string;
  readonly author: string;
  readonly committed_at: string;
  readonly layers: readonly LayerInfo[];
  /** What has moved since the generation that it replaces. Absent in a record of release 0.1.0. */
  readonly moved?: readonly Move[];
  readonly fingerprint: string;
  /** The id of its manifest's root folder. */
  readonly manifest: string;
  /** The part of the content store whose inodes it shares. */
  readonly pool: string;
  readonly created_at: string;
  readonly trigger: string;
  /** Who asked for it, if anybody did. */
  readonly actor?: string | undefined;
  readonly run: string;
  /** The generation that a rollback returns to. */
  readonly previous?: string;
}
