import { EventEmitter } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Pin } from '../store/pins.js';
import { newId } from '../system/ids.js';
import type { VerifyOptions } from './engine.js';
import { isPush, standsAlone } from '../sync/hints.js';
import type { EnvironmentResult, Hint, Run, Trigger } from '../sync/run.js';

/** Work other than following git. */
export type Task =
  | ({ readonly type: 'verify' } & VerifyOptions)
  | { readonly type: 'tidy' }
  | { readonly type: 'rollback'; readonly environment: string; readonly to: string | undefined }
  | { readonly type: 'unpin'; readonly environment: string }
  | { readonly type: 'adopt-pin'; readonly environment: string; readonly pin: Pin | undefined };

/** One target's share of a run, from the first hint until it ends. */
export interface Request {
  readonly id: string;
  readonly requestedAt: string;
  readonly triggers: Set<Trigger>;
  /** By their JSON, so that repeats cost nothing. */
  readonly hints: Map<string, Hint>;
  readonly task?: Task;
  /** Pushes that a running sync has not yet let ahead, and what came of those that it has. */
  readonly pushes: Map<string, Hint>;
  readonly early: EnvironmentResult[];
  /** Why a task was not carried out, if that was the caller's mistake. */
  refusal?: Error;
  readonly done: Promise<Run>;
  readonly finish: (run: Run) => void;
}

/** Past this many different hints, one full fetch is quicker. */
const mostHints = 200;

/** A burst of hints is over after this long without one. */
const lullMs = 20;
/** However long a burst lasts, other work goes on. */
const mostPauseMs = 250;

interface Lane {
  readonly waiting: Request[];
  running: Request | undefined;
  idle: Promise<void>;
}

/**
 * Runs one target's requests in turn. Hints that arrive during a run merge into one next run. Pins have a lane of their
 * own, so that a rollback waits for no fetch; the target's lock keeps the two apart.
 */
export class Queue extends EventEmitter<{ hint: [] }> {
  private readonly runs: Lane = { waiting: [], running: undefined, idle: Promise.resolve() };
  private readonly pins: Lane = { waiting: [], running: undefined, idle: Promise.resolve() };
  private hintedAt = -Infinity;

  /** `carryOut` finishes the request, and never rejects. */
  constructor(private readonly carryOut: (request: Request) => Promise<void>) {
    super();
  }

  addHint(hint: Hint): Request {
    const request = (standsAlone(hint) ? undefined : this.mergeable()) ?? append(this.runs);
    const kept = request.hints.size < mostHints || hint.branch !== undefined ? hint : { trigger: hint.trigger };
    const key = JSON.stringify(kept);
    this.hintedAt = performance.now();
    request.triggers.add(hint.trigger);
    request.hints.set(key, kept);
    if (isPush(kept) && !standsAlone(kept)) request.pushes.set(key, kept);
    this.start(this.runs);
    if (hint.trigger !== 'retry') this.emit('hint');
    return request;
  }

  addTask(task: Task, trigger: Trigger): Request {
    const lane = 'environment' in task ? this.pins : this.runs;
    const same = this.runs.waiting.find((other) => JSON.stringify(other.task) === JSON.stringify(task));
    const request = same ?? append(lane, task);
    request.triggers.add(trigger);
    this.start(lane);
    if (lane === this.pins) this.emit('hint');
    return request;
  }

  /** The next request with pushes that may go ahead of the running one. None may pass a waiting pin. */
  withPushes(): Request | undefined {
    return this.pins.running ? undefined : this.runs.waiting.find(({ pushes }) => pushes.size > 0);
  }

  has(id: string): boolean {
    return [this.runs, this.pins].some(({ running, waiting }) => [running, ...waiting].some((one) => one?.id === id));
  }

  /** For long work. Node accepts one connection in each turn of its event loop, so during a burst turns must be short. */
  async lull(): Promise<void> {
    const end = performance.now() + mostPauseMs;
    while (performance.now() < Math.min(this.hintedAt + lullMs, end)) await sleep(lullMs / 2);
  }

  pinsSettled(): Promise<void> {
    return this.pins.idle;
  }

  async idle(): Promise<void> {
    await Promise.all([this.runs.idle, this.pins.idle]);
  }

  private mergeable(): Request | undefined {
    return this.runs.waiting.find(({ task, hints }) => task === undefined && ![...hints.values()].some(standsAlone));
  }

  private start(lane: Lane): void {
    if (lane.running !== undefined) return;
    const drain = async (): Promise<void> => {
      while ((lane.running = lane.waiting.shift())) await this.carryOut(lane.running);
    };
    lane.idle = drain();
  }
}

function append(lane: Lane, task?: Task): Request {
  let finish: (run: Run) => void = () => {};
  const done = new Promise<Run>((resolve) => (finish = resolve));
  const requestedAt = new Date().toISOString();
  const request: Request = {
    id: newId(),
    requestedAt,
    triggers: new Set(),
    hints: new Map(),
    pushes: new Map(),
    early: [],
    task,
    done,
    finish,
  };
  lane.waiting.push(request);
  return request;
}

export function changesPin({ task }: Request): boolean {
  return task !== undefined && 'environment' in task;
}
