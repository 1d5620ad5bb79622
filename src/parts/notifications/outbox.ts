import { setImmediate } from 'node:timers/promises';
import { messageOf } from '../../system/errors.js';

export type Job = (signal: AbortSignal) => Promise<void>;

/** Runs jobs one at a time, in order, and apart from whoever adds them. A job that fails is only complained of. */
export class Outbox {
  private readonly waiting = new Map<string, Job>();
  private readonly stopped = new AbortController();
  private working: Promise<void> | undefined;
  private dropped = 0;

  constructor(
    private readonly complain: (reason: string) => void,
    private readonly limit = 1000,
  ) {}

  /** It takes the place of a waiting job with the same key. In a full outbox, the oldest job makes way. */
  add(key: string, job: Job): void {
    if (this.stopped.signal.aborted) return;
    this.waiting.set(key, job);
    const [oldest] = this.waiting.keys();
    if (this.waiting.size > this.limit && oldest !== undefined && this.waiting.delete(oldest)) this.dropped++;
    this.working ??= this.work();
  }

  /** Waits for the jobs, but no longer than this. */
  async close(graceMs: number): Promise<void> {
    const limit = setTimeout(() => this.stopped.abort(), graceMs);
    await this.working;
    clearTimeout(limit);
    this.stopped.abort();
  }

  private async work(): Promise<void> {
    const { signal } = this.stopped;
    // Whoever waits for the run gets their answer first.
    await setImmediate();
    for (const [key, job] of this.waiting) {
      this.waiting.delete(key);
      if (signal.aborted) this.dropped++;
      else await job(signal).catch((error: unknown) => this.complain(messageOf(error)));
    }
    if (this.dropped > 0) this.complain(`${this.dropped} could not be sent in time`);
    this.dropped = 0;
    this.working = undefined;
  }
}
