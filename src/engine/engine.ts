import type { EventEmitter } from 'node:events';
import type { Config } from '../config/schema.js';
import type { HistoryEntry, Pin } from '../store/index.js';
import type { RestartGate } from '../sync/context.js';
import type { Hint, Run, Ticket, Trigger } from '../sync/run.js';
import type { Work } from './activity.js';

/** What the command line, the routes and the optional parts can ask of the core. `create.ts` makes one. */
export interface Engine {
  readonly config: Config;
  readonly events: EventEmitter<EngineEvents>;
  /** Queues a run and returns at once. Throws a `UsageError` for an unknown target or an impossible branch name. */
  request(hint: Hint): Ticket;
  /** A finished run, or word that it has not finished. */
  findRun(id: string): Run | 'pending' | undefined;
  /** What is running or queued in this process. */
  work(): Work[];
  /** Every remote in use: sources, and the modules of live environments. None holds a password or token. */
  remotes(): string[];
  /**
   * Looks for hand edits. `links` checks the environments' links and the config file, `stat` every file's size, mode
   * and mtime too, `content` their bytes as well. Without `repair`, the run fails if it finds any.
   */
  verify(options: VerifyOptions): Ticket;
  /** Removes old generations, unused content and mirrors, and packs the mirrors that remain. */
  tidy(): Promise<void>;
  /** Newest first. Like the next two, it throws a `UsageError` for an unknown or ambiguous environment. */
  history(environment: string, target?: string): HistoryEntry[];
  rollback(environment: string, options: RollbackOptions): Promise<Run>;
  unpin(environment: string, options: EnvironmentOptions): Promise<Run>;
  /** Takes over a pin, or its removal, that was decided elsewhere. It emits no `pin` event. */
  adoptPin(target: string, environment: string, pin: Pin | undefined): Ticket;
  /** Each restart, with its health check, runs inside this. If the gate throws, the restart stays pending. */
  gateRestarts(gate: RestartGate | undefined): void;
  /** Takes a new config and reads the templates again. If it throws, the old ones stay. */
  reconfigure(config: Config): void;
  /** Lets running work reach a safe point, fails what is queued, and ends child processes. */
  close(): Promise<void>;
}

export interface EngineEvents {
  /** A hint was accepted by `request`. */
  hint: [hint: Hint];
  /** One target's share of a run has ended. */
  run: [run: Run];
  progress: [progress: { target: string; step: string; done: number; total: number }];
  /** A run has waited 2 s for something. */
  waiting: [work: Work];
  /** An operator pinned or unpinned an environment here. */
  pin: [change: { target: string; environment: string; pin: Pin | undefined }];
  /** Work outside any run has failed, such as a clean-up. */
  trouble: [error: unknown];
}

export interface VerifyOptions {
  readonly trigger: Trigger;
  readonly target?: string;
  readonly depth: 'links' | 'stat' | 'content';
  readonly repair: boolean;
}

export interface EnvironmentOptions {
  readonly trigger: Trigger;
  readonly target?: string;
}

export interface RollbackOptions extends EnvironmentOptions {
  readonly to?: string;
  /** The environment's history when the operator asked, if that was before this call. */
  readonly history?: readonly HistoryEntry[];
}
