import type { Problem } from '../system/errors.js';

export type Trigger = 'webhook' | 'schedule' | 'startup' | 'api' | 'cli' | 'drift' | 'retry' | 'reload' | 'fleet';

/** A reason to look at git. It never says what to deploy. With only a trigger, it asks for a full resync. */
export interface Hint {
  readonly trigger: Trigger;
  /** Only this target. */
  readonly target?: string;
  /** Only what uses these remotes, spelled as `Engine.remotes()` gives them. */
  readonly remotes?: readonly string[];
  /** Only what follows these full refs, such as `refs/heads/main`. */
  readonly refs?: readonly string[];
  /** Only the environments of this branch, which an operator named: fetches all that they use, and touches no other. */
  readonly branch?: string;
  readonly dryRun?: boolean;
  readonly adopt?: boolean;
  readonly forcePrune?: boolean;
}

export type Action = 'created' | 'updated' | 'unchanged' | 'removed' | 'held' | 'failed';

export interface EnvironmentResult {
  readonly target: string;
  readonly name: string;
  readonly branch: string;
  readonly action: Action;
  /** The first layer's commit: for `failed`, the one that did not go live. */
  readonly commit: string | null;
  /** What is live after the run. */
  readonly generation: string | null;
  /** The first layer's remote. */
  readonly remote?: string;
  /** When it was switched. */
  readonly live_at?: string;
  readonly code?: string;
  readonly message?: string;
}

export interface Run {
  readonly id: string;
  readonly ok: boolean;
  readonly environments: readonly EnvironmentResult[];
  readonly restarted: readonly string[];
  readonly flushed: readonly string[];
  readonly warnings: readonly Problem[];
  /** Each failed environment is here too. */
  readonly errors: readonly Problem[];
  readonly targets: readonly string[];
  readonly triggers: readonly Trigger[];
  /** Whether it looked at every remote and environment of its targets. */
  readonly full: boolean;
  readonly dry_run: boolean;
  /** When its first hint arrived. */
  readonly requested_at: string;
  readonly started_at: string;
  readonly finished_at: string;
  /** Milliseconds by pipeline step. */
  readonly steps: Readonly<Record<string, number>>;
  /** Hand edits that it found. */
  readonly drift: readonly Drift[];
  /** In a dry run: how each config file would change, as a unified diff. */
  readonly config_diffs?: readonly { readonly target: string; readonly path: string; readonly diff: string }[];
}

export interface Drift {
  readonly target: string;
  /** Absent for the config file. */
  readonly environment?: string;
  readonly path: string;
  readonly kind: 'modified' | 'missing' | 'added';
  readonly repaired: boolean;
  /** Where the edited version was put. */
  readonly kept?: string;
}

/** A run that was asked for. `done` never rejects. */
export interface Ticket {
  readonly id: string;
  readonly done: Promise<Run>;
}
