import { setImmediate, setTimeout as sleep } from 'node:timers/promises';
import pLimit, { type LimitFunction } from 'p-limit';
import { threads } from '../store/index.js';
import { childOf, endsWithin, takePlace, unlessAborted } from '../system/abort.js';
import { Outdated, type Job } from './values.js';

/** A job's hold on the list. */
export interface Turn {
  /** Aborted when a newer job replaces this one. */
  readonly signal: AbortSignal;
  /** Waits until there is room to build. Protected environments and pins never wait. */
  enter(): Promise<void>;
  /** Gives its room to the next job. */
  leave(): void;
  /** Waits for something that may hang, such as a remote, and after a while gives its room to the next job meanwhile. */
  patiently<T>(work: Promise<T>): Promise<T>;
  /**
   * Makes it the environment's only builder, and replaces an older one. If that one is to go on, this gives a promise
   * for its end, which fails if the very same tree has failed.
   */
  claim(fingerprint: string): Promise<void> | undefined;
  /** Pushes have replaced so many of its jobs that this one goes live even if another push comes. */
  isOverdue(): boolean;
}

interface Builder {
  readonly key: string;
  readonly controller: AbortController;
  readonly done: Promise<unknown>;
}

const patienceMs = 2000;
const mostReplacements = 3;
/** A burst of hints is over after this long without one. */
const lullMs = 20;
/** However long a burst lasts, other work goes on. */
const mostPauseMs = 250;

/** The jobs of all of one target's runs. */
export class JobList {
  /** How many are waiting or running. */
  size = 0;
  private readonly pushed = pLimit(threads + 1);
  private readonly others = pLimit(threads + 1);
  private readonly builders = new Map<string, Builder>();
  private readonly replacements = new Map<string, number>();
  private hintedAt = -Infinity;

  notePush(): void {
    this.hintedAt = performance.now();
  }

  async run<T>(job: Job, signal: AbortSignal, work: (turn: Turn) => Promise<T>): Promise<T> {
    const { name } = job;
    const controller = childOf(signal);
    const isUrgent = job.isProtected || job.reason === 'pin';
    const isOverdue = (): boolean => (this.replacements.get(name) ?? 0) >= mostReplacements;
    let free: (() => void) | undefined;
    let claimed = false;
    const enter = async (limit: LimitFunction): Promise<void> => {
      if (!isUrgent) free = await takePlace(limit, controller.signal);
      if (!isUrgent && !job.isPushed) await this.lull();
    };
    const turn: Turn = {
      signal: controller.signal,
      isOverdue,
      enter: () => enter(job.isPushed ? this.pushed : this.others),
      leave: () => free?.(),
      patiently: async (waited) => {
        if (isUrgent || (await endsWithin(patienceMs, waited))) return waited;
        turn.leave();
        const result = await waited;
        await enter(this.pushed);
        return result;
      },
      claim: (fingerprint) => {
        if (job.reason === 'repair') return undefined;
        const [key, rival] = [`${job.reason} ${fingerprint}`, this.builders.get(name)];
        if (rival?.key === key) return unlessAborted(rival.done.then(noop, failUnlessOutdated), controller.signal);
        if (rival && isOverdue() && job.reason !== 'pin') return unlessAborted(rival.done.then(noop, noop), signal);
        rival?.controller.abort(new Outdated(true));
        this.builders.set(name, { key, controller, done });
        claimed = true;
        return undefined;
      },
    };
    this.size++;
    const done = Promise.resolve(turn)
      .then(work)
      .finally(() => {
        this.size--;
        turn.leave();
        controller.abort(ended);
        if (this.builders.get(name)?.controller === controller) this.builders.delete(name);
      });
    try {
      const result = await done;
      if (claimed) this.replacements.delete(name);
      return result;
    } catch (error) {
      if (!(error instanceof Outdated)) this.replacements.delete(name);
      else if (error.byPush && claimed) this.replacements.set(name, (this.replacements.get(name) ?? 0) + 1);
      throw error;
    }
  }

  /** Node accepts one connection in each turn of its event loop, so during a burst of webhooks long work pauses. */
  private async lull(): Promise<void> {
    await setImmediate();
    const end = performance.now() + mostPauseMs;
    while (performance.now() < Math.min(this.hintedAt + lullMs, end)) await sleep(lullMs / 2);
  }
}

const ended = new Outdated();

function noop(): void {}

function failUnlessOutdated(error: unknown): void {
  if (!(error instanceof Outdated)) throw error;
}
