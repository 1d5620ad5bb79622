import type { EventEmitter } from 'node:events';
import type { Config } from '../config/schema.js';
import type { Mirrors } from '../git/mirrors.js';
import { openSession, type Session } from '../git/session.js';
import { ContentSupply } from '../store/content.js';
import type { Staged } from '../store/generations.js';
import { lockStore } from '../store/store.js';
import type { RunContext } from '../targets/master.js';
import type { EngineEvents, RestartGate } from '../engine/engine.js';
import { isFull, refsToFetch } from './hints.js';
import { readLedger, type Ledger } from './ledger.js';
import { changesPin, type Queue, type Request } from '../engine/queue.js';
import { Report } from './report.js';
import type { Hint } from './run.js';
import type { Target } from './target.js';

/** What a run needs from the engine. */
export interface Services {
  readonly config: Config;
  readonly mirrors: Mirrors;
  readonly events: EventEmitter<EngineEvents>;
  readonly queue: Queue;
  /** False once a reload has replaced it. */
  readonly isCurrent: (target: Target) => boolean;
  readonly gate: RestartGate | undefined;
  /** The engine is closing: take no new work. */
  readonly stopping: AbortSignal;
  /** It has waited long enough: kill even a restart. */
  readonly killing: AbortSignal;
}

/** All that the steps of one target's run share. */
export interface RunState extends Services {
  readonly target: Target;
  readonly request: Request;
  readonly hints: readonly Hint[];
  readonly full: boolean;
  /** A person asked: nothing waits for an interval, and what failed before is tried again. */
  readonly manual: boolean;
  readonly dryRun: boolean;
  readonly report: Report;
  readonly session: Session;
  readonly context: RunContext;
  readonly supply: ContentSupply;
  /** Takes the target's lock, if it does not have it yet. A dry run takes none. */
  readonly lock: () => Promise<void>;
  readonly isLocked: () => boolean;
  readonly unlock: () => void;
  /** Only under the lock. */
  readonly ledger: () => Ledger;
  /** What this run has made live. */
  readonly switched: Staged[];
  /** Whether it has met a sign of a hand edit. */
  suspicious: boolean;
  /** Whether it looked at every environment. */
  sawAll: boolean;
  /** What a plain resync has found on disk, and whether that let the last one's result stand. */
  reading?: readonly unknown[] | undefined;
  atRest?: boolean;
  /** When there is more to do, in milliseconds since 1970. */
  wakeAt: number;
}

/** With `outer`, it is a run inside that one, on the same ledger. */
export function newRunState(
  services: Services,
  target: Target,
  request: Request,
  hints: readonly Hint[],
  outer?: RunState,
): RunState {
  const report = new Report(target.name);
  const full = hints.some(isFull);
  const dryRun = hints.some((hint) => hint.dryRun);
  let read: Ledger | undefined;
  let unlock: (() => void) | undefined;
  const ledger = outer?.ledger ?? (() => (read ??= readLedger(target, dryRun)));
  const lock = async (): Promise<void> => {
    if (dryRun || unlock !== undefined) return;
    if (!changesPin(request)) await services.queue.pinsSettled();
    unlock = await lockStore(target.store, services.stopping);
  };
  const session = openSession({
    config: services.config,
    mirrors: services.mirrors,
    signal: services.stopping,
    wanted: (remote) => (request.task?.type === 'unpin' ? 'all' : refsToFetch(hints, remote, target.sources)),
    needsDefault: (remote) =>
      target.sources.some((source) => source.remote === remote && source.config.ref === undefined),
    stale: (problem) =>
      report.fail({ ...problem, message: `${problem.message}\nIts last fetched content stays in use.` }),
    meanwhile() {
      try {
        target.listing.current();
      } catch {
        // The step that needs it will say why.
      }
    },
  });
  const live: RunContext['live'] = (environment) => ledger().live.get(environment);
  return {
    ...services,
    target,
    request,
    hints,
    full,
    manual: request.triggers.has('cli') || request.triggers.has('api'),
    dryRun,
    report,
    session,
    context: {
      repositories: session,
      refresh: full || hints.some(({ branch }) => branch !== undefined),
      warn: report.warn,
      fail: report.fail,
      live,
    },
    supply: outer?.supply ?? new ContentSupply(target.store),
    lock,
    isLocked: () => unlock !== undefined,
    unlock: () => unlock?.(),
    ledger,
    switched: outer?.switched ?? [],
    suspicious: false,
    sawAll: false,
    wakeAt: Infinity,
  };
}

export function progress(run: RunState, step: string, done: number, total: number): void {
  run.events.emit('progress', { target: run.target.name, step, done, total });
}

export function wakeBy(run: RunState, time: number): void {
  run.wakeAt = Math.min(run.wakeAt, time);
}
