import { existsSync } from 'node:fs';
import { unlessAborted } from './abort.js';
import { takeLock } from './lock.js';

export interface LockHooks {
  /** Before each taking: makes the lock's folder. */
  prepare(): void;
  /** Catches up with what other processes have written. */
  taken?(): void;
  /** Writes what other processes must see. It must not throw. */
  leaving?(): void;
}

/** Taking a lock costs a process, so sections that follow closely share one taking. */
const holdMs = 25;

/** A lock between processes for sections that are synchronous, and so can wait for no network and no command. */
export class BriefLock {
  private taking: { readonly done: Promise<void>; readonly controller: AbortController } | undefined;
  private waiting = 0;
  private end: (() => void) | undefined;

  constructor(
    readonly file: string,
    private readonly hooks: LockHooks,
  ) {}

  async run<T>(section: () => T, signal?: AbortSignal): Promise<T> {
    signal?.throwIfAborted();
    // Somebody may have deleted the whole folder.
    if (this.end && !existsSync(this.file)) this.release();
    while (this.end === undefined) await this.wait(signal);
    return section();
  }

  release(): void {
    this.end?.();
  }

  private async wait(signal: AbortSignal | undefined): Promise<void> {
    if (this.taking === undefined) {
      const controller = new AbortController();
      this.taking = { controller, done: this.take(controller.signal) };
    }
    const { taking } = this;
    this.waiting++;
    try {
      await unlessAborted(taking.done, signal);
    } finally {
      if (--this.waiting === 0) {
        this.taking = undefined;
        if (signal?.aborted) taking.controller.abort();
      }
    }
  }

  private async take(signal: AbortSignal): Promise<void> {
    this.hooks.prepare();
    const unlock = await takeLock(this.file, signal);
    const timer = setTimeout(() => this.release(), holdMs);
    this.end = () => {
      clearTimeout(timer);
      this.end = undefined;
      this.hooks.leaving?.();
      void unlock();
    };
    try {
      this.hooks.taken?.();
    } catch (error) {
      this.release();
      throw error;
    }
  }
}
