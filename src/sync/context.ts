import type { LayerInfo } from '../plan/layer.js';
import type { Session } from '../git/session.js';
import type { Builds, Staged } from '../store/index.js';
import type { Problem } from '../system/errors.js';
import type { Turn } from './job-list.js';
import type { Hint, Trigger } from './run.js';
import type { Target } from './target.js';

/** Why a run takes place. */
export interface Cause {
  /** The run's. */
  readonly id: string;
  readonly triggers: readonly Trigger[];
  readonly hints: readonly Hint[];
  /** Set for work other than following git. */
  readonly task: 'verify' | 'tidy' | 'rollback' | 'unpin' | 'adopt-pin' | undefined;
  /** Who asked for the task. */
  readonly actor?: string | undefined;
  /** A person asked: nothing waits for an interval, and what failed before is tried again. */
  readonly isManual: boolean;
  readonly isDryRun: boolean;
}

/** What a run is doing just now. */
export interface Doing {
  readonly step: string;
  readonly environment?: string;
  /** It waits for its turn. */
  readonly isQueued?: boolean;
  /** Completes "waiting for …". */
  readonly waitingFor: string | (() => string);
}

/** Runs each restart, with its health check. If it throws a `Failure` with the code `restart_deferred`, that stays pending. */
export type RestartGate = (target: string, restart: () => Promise<void>, signal: AbortSignal) => Promise<void>;

/** Compiles `check_nodes` in a staged tree, and says why it may not go live, if it may not. */
export type NodeCheck = (staged: Staged, context: Context) => Promise<string | undefined>;

/** What optional parts have added to the steps. */
export interface Hooks {
  readonly restartGate?: RestartGate | undefined;
  readonly nodeCheck?: NodeCheck;
}

/** The tools of a step. No step can reach another through them. */
export interface Context {
  readonly target: Target;
  readonly cause: Cause;
  readonly session: Session;
  readonly builds: Builds;
  readonly hooks: Hooks;
  /** Start nothing new. */
  readonly signal: AbortSignal;
  /** The engine has waited long enough to close: end even a restart. */
  readonly killing: AbortSignal;
  /** False once a reload has changed the target. */
  isCurrent(): boolean;
  /** Times `work`, and shows it in `/status` while it lasts. */
  watch<T>(doing: Doing, work: () => T | Promise<T>): Promise<T>;
  progress(step: string, done: number, total: number): void;
  warn(this: void, problem: Problem): void;
  /** Fails the run, and lets the step go on. */
  fail(this: void, problem: Problem): void;
}

export interface JobContext extends Context {
  readonly turn: Turn;
  /** For a job that may share a disk flush with others: whether more of them are being built. */
  readonly moreIsComing: (() => boolean) | undefined;
  /** Set if the job may go on without a module that is late. It asks for a later run, to catch up. */
  readonly catchUp: ((remote: string) => void) | undefined;
  /** If a later step fails, the run can then name the modules that were to move. */
  onResolved(layers: readonly LayerInfo[]): void;
}

export function waitingForLock({ target }: Context): Doing {
  return { step: 'lock', isQueued: true, waitingFor: `the lock on ${target.store.dir}, which another process holds` };
}

/** Runs a section under the target's lock. It is synchronous, so it can wait for no network and no command. */
export function locked<T>(context: Context, section: () => T, signal = context.signal): Promise<T> {
  return context.watch(waitingForLock(context), () => context.target.store.lock.run(section, signal));
}
