import type { Actor } from '../config/actor.js';
import type { HistoryEntry, Pin } from '../store/index.js';
import { isFull, isPush, standsAlone } from '../sync/hints.js';
import type { Hint, Run, Trigger } from '../sync/run.js';
import { newId } from '../system/ids.js';
import type { VerifyOptions } from './engine.js';

/** Work other than following git. */
export type Task =
  | ({ readonly type: 'verify' } & VerifyOptions)
  | { readonly type: 'tidy' }
  | RollbackTask
  | { readonly type: 'unpin'; readonly environment: string; readonly by: Actor | undefined }
  | { readonly type: 'adopt-pin'; readonly environment: string; readonly pin: Pin | undefined };

export interface RollbackTask {
  readonly type: 'rollback';
  readonly environment: string;
  readonly by: Actor | undefined;
  readonly to: string | undefined;
  /** As it was when the operator asked. */
  readonly history: readonly HistoryEntry[];
}

/** One target's share of a run, from the first hint until it ends. */
export interface Request {
  readonly id: string;
  readonly requestedAt: string;
  readonly triggers: Set<Trigger>;
  /** By their JSON, so that repeats cost nothing. */
  readonly hints: Map<string, Hint>;
  readonly task?: Task;
  /** Why a task was not carried out, if that was the caller's mistake. */
  refusal?: Error;
  readonly done: Promise<Run>;
  readonly finish: (run: Run) => void;
}

/** Past this many different hints, one full fetch is quicker. */
const mostHints = 200;

/**
 * One target's requests. Those of one kind take turns to fetch and plan, and merge while they wait. Nothing else waits
 * here: the job list orders the builds.
 */
export class Queue {
  /** By kind: has an entry while a request of that kind has its turn, with the one that waits. */
  private readonly turns = new Map<string, Request | undefined>();
  private readonly running = new Map<string, Promise<void>>();

  /** `carryOut` finishes the request, and never rejects. It calls `endTurn` once the next may start. */
  constructor(private readonly carryOut: (request: Request, endTurn: () => void) => Promise<void>) {}

  /** `isProtected` says that it concerns a protected environment. */
  addHint(hint: Hint, isProtected: boolean): Request {
    return this.add(kindOf(hint, isProtected), hint.trigger, undefined, ({ hints }) => {
      const kept = hints.size < mostHints ? hint : { trigger: hint.trigger };
      hints.set(JSON.stringify(kept), kept);
    });
  }

  /** A change of a pin starts at once. */
  addTask(task: Task, trigger: Trigger): Request {
    return this.add('environment' in task ? newId() : JSON.stringify(task), trigger, task);
  }

  /** Those that have not started. */
  waiting(): Request[] {
    return [...this.turns.values()].filter((request) => request !== undefined);
  }

  /** Whether a request that started after this one is still running. */
  hasNewer({ id }: Request): boolean {
    return [...this.running.keys()].at(-1) !== id;
  }

  has(id: string): boolean {
    return this.running.has(id) || this.waiting().some((request) => request.id === id);
  }

  async idle(): Promise<void> {
    while (this.running.size > 0) await Promise.all(this.running.values());
  }

  private add(kind: string, trigger: Trigger, task: Task | undefined, fill?: (request: Request) => void): Request {
    const request = this.turns.get(kind) ?? newRequest(task);
    request.triggers.add(trigger);
    fill?.(request);
    if (this.turns.has(kind)) this.turns.set(kind, request);
    else this.start(kind, request);
    return request;
  }

  private start(kind: string, request: Request): void {
    let hasTurn = true;
    const endTurn = (): void => {
      if (!hasTurn) return;
      hasTurn = false;
      const next = this.turns.get(kind);
      if (next) this.start(kind, next);
      else this.turns.delete(kind);
    };
    this.turns.set(kind, undefined);
    const ended = this.carryOut(request, endTurn).finally(() => {
      endTurn();
      this.running.delete(request.id);
    });
    this.running.set(request.id, ended);
  }
}

/** Hints merge only where that gives no caller another's verdict, and makes no protected environment wait. */
function kindOf(hint: Hint, isProtected: boolean): string {
  const { trigger, refs, remotes, branch, dryRun, adopt, forcePrune, skipCi } = hint;
  if (!standsAlone(hint) && !isPush(hint)) return isFull(hint) ? 'resync' : 'retry';
  if (!standsAlone(hint) && refs !== undefined && branch === undefined && !isProtected) return 'pushes';
  return JSON.stringify([trigger, refs, remotes, branch, dryRun, adopt, forcePrune, skipCi]);
}

function newRequest(task: Task | undefined): Request {
  let finish: (run: Run) => void = () => {};
  const done = new Promise<Run>((resolve) => (finish = resolve));
  const requestedAt = new Date().toISOString();
  return { id: newId(), requestedAt, triggers: new Set(), hints: new Map(), task, done, finish };
}
