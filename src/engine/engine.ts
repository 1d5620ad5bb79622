import type { EventEmitter } from 'node:events';
import type { Actor } from '../config/actor.js';
import type { Config } from '../config/schema.js';
import type { FreezeDecision } from '../plan/freezes.js';
import type { Pushed } from '../plan/pushed.js';
import type { HistoryEntry, Pin } from '../store/index.js';
import type { NodeCheck, RestartGate } from '../sync/context.js';
import type { Asker, Hint, Run, Ticket } from '../sync/run.js';
import type { Work } from './activity.js';
import type { AuditEntry } from './audit/entry.js';
import type { Audit } from './audit/trail.js';
import type { TargetFreeze } from './freezes/status.js';

/**
 * What the command line, the routes and the optional parts can ask of the core. `create.ts` makes one. A call with `by`
 * keeps to that actor's targets, and goes into the audit trail if it asks for a change.
 */
export interface Engine {
  readonly config: Config;
  readonly events: EventEmitter<EngineEvents>;
  readonly audit: Audit;
  /** Queues a run and returns at once. Throws a `UsageError` for an unknown target or an impossible branch name. */
  request(hint: Hint): Ticket;
  /** A finished run, or word that it has not finished. */
  findRun(id: string, by?: Actor): Run | 'pending' | undefined;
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
  history(environment: string, target?: string, by?: Actor): HistoryEntry[];
  rollback(environment: string, options: RollbackOptions): Promise<Run>;
  unpin(environment: string, options: Asker): Promise<Run>;
  /** Takes over a pin, or its removal, that was decided elsewhere. It emits no `pin` event. */
  adoptPin(target: string, environment: string, pin: Pin | undefined): Ticket;
  /** Once it resolves, nothing that it covers is switched or removed, except by a rollback or a repair. */
  freeze(options: FreezeOptions): Promise<TargetFreeze[]>;
  /** Ends freezes, and syncs. `readStatus` lists those in force. */
  thaw(options: ThawOptions): Promise<Run & { readonly thawed: readonly TargetFreeze[] }>;
  /** Takes over freezes and thaws that were decided elsewhere. It starts no run. */
  adoptFreezes(target: string, decisions: readonly FreezeDecision[]): Promise<void>;
  /** Reads the freezes again, as another process may have changed them. A sync follows the end of each. */
  reviewFreezes(): void;
  /** Each restart, with its health check, runs inside this. If the gate throws, the restart stays pending. */
  gateRestarts(gate: RestartGate | undefined): void;
  /** With `check_nodes`, this judges each new tree of a protected environment. */
  checkNodes(check: NodeCheck): void;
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
  /** `auto_rollback` has acted here. */
  autoRollback: [rollback: AutoRollback];
  /** A target's freezes may have changed. */
  freeze: [target: string];
  /** This process has added to the audit trail. */
  audit: [entry: AuditEntry];
  /** Work outside any run has failed, such as a clean-up. */
  trouble: [error: unknown];
}

export interface AutoRollback {
  readonly target: string;
  readonly environment: string;
  /** A sentence, with no text from the nodes. */
  readonly reason: string;
  /** The commit that is pinned now. Absent if the rollback failed. */
  readonly to: string | undefined;
  /** The pushes that are no longer live. */
  readonly undone: readonly Pushed[];
}

export interface VerifyOptions extends Asker {
  readonly depth: 'links' | 'stat' | 'content';
  readonly repair: boolean;
}

export interface ThawOptions extends Asker {
  readonly by: Actor;
  /** Left out, or empty: all. */
  readonly environments?: readonly string[];
}

export interface FreezeOptions extends ThawOptions {
  readonly reason: string;
  /** A duration, a date or a time, as typed. */
  readonly until?: string;
}

export interface RollbackOptions extends Asker {
  readonly to?: string;
  /** For the audit trail. */
  readonly reason?: string;
  /** The environment's history when the operator asked, if that was before this call. */
  readonly history?: readonly HistoryEntry[];
}
