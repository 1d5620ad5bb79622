import { setImmediate } from 'node:timers/promises';
import { messageOf } from '../../system/errors.js';

export type Notification = (signal: AbortSignal) => Promise<void>;

/** Sends notifications one at a time, in order, in the background. A failure is logged, and stops no other. */
export class Outbox {
  private readonly waiting = new Map<string, Notification>();
  private readonly stopped = new AbortController();
  private working: Promise<void> | undefined;
  private dropped = 0;

  constructor(
    private readonly complain: (reason: string) => void,
    private readonly limit = 1000,
  ) {}

  /** Replaces a waiting notification that has the same key. A full outbox drops its oldest. */
  add(key: string, notification: Notification): void {
    if (this.stopped.signal.aborted) return;
    this.waiting.set(key, notification);
    const [oldest] = this.waiting.keys();
    if (this.waiting.size > this.limit && oldest !== undefined && this.waiting.delete(oldest)) this.dropped++;
    this.working ??= this.work();
  }

  /** Waits for the notifications, but no longer than this. */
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
    for (const [key, notification] of this.waiting) {
      this.waiting.delete(key);
      if (signal.aborted) this.dropped++;
      else await notification(signal).catch((error: unknown) => this.complain(messageOf(error)));
    }
    if (this.dropped > 0) this.complain(`${this.dropped} could not be sent in time`);
    this.dropped = 0;
    this.working = undefined;
  }
}
