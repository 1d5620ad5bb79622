import type { Problem } from '../errors.js';
import type { LayerInfo } from '../plan/layer.js';
import type { Run } from './run.js';

export interface Status {
  readonly ok: boolean;
  readonly targets: readonly TargetStatus[];
  readonly environments: readonly EnvironmentStatus[];
  /** Newest first, one for each target's share of a run, without their unchanged environments. */
  readonly runs: readonly Run[];
}

export interface TargetStatus {
  readonly name: string;
  readonly type: string;
  readonly dir: string;
  readonly last_run_at: string | null;
  readonly last_success_at: string | null;
  readonly restart_owed: boolean;
  /** What is wrong with the target as a whole, such as a remote that is down. */
  readonly errors: readonly Problem[];
}

export interface EnvironmentStatus {
  readonly target: string;
  readonly name: string;
  readonly branch: string;
  /** `failed` and `held` may still have a live generation: the last good one. */
  readonly state: 'live' | 'pinned' | 'held' | 'failed';
  readonly pinned: boolean;
  readonly path: string;
  readonly generation: string | null;
  readonly commit: string | null;
  readonly subject: string | null;
  readonly author: string | null;
  readonly live_at: string | null;
  readonly layers: readonly LayerInfo[];
  readonly code?: string;
  readonly message?: string;
}
