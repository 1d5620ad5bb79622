import type { LayerInfo } from '../plan/layer.js';

/** One thing that was live in an environment, or its removal. */
export interface HistoryEntry {
  readonly at: string;
  readonly action: 'created' | 'updated' | 'removed';
  /** A hint's trigger, or `rollback`. */
  readonly trigger: string;
  readonly run: string;
  readonly generation: string;
  readonly branch: string;
  readonly commit: string;
  readonly subject: string;
  readonly author: string;
  readonly layers: readonly LayerInfo[];
  readonly previous?: string;
}
