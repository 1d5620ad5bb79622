import type { LayerInfo } from '../plan/layer.js';

/** Holds an environment at fixed layers. It names commits and versions only, so any node can build it. */
export interface Pin {
  readonly branch: string;
  readonly commit: string;
  readonly layers: readonly LayerInfo[];
  readonly pinned_at: string;
}
