import { setMaxListeners } from 'node:events';
import type { LimitFunction } from 'p-limit';

/** Stops waiting for `work` once `signal` is aborted. The work itself goes on. */
export function unlessAborted<T>(work: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  if (signal === undefined) return work;
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    if (signal.aborted) abort();
    else signal.addEventListener('abort', abort);
    void work.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort));
  });
}

/** A controller that is aborted with `parent`. Abort it when its work ends, or `parent` keeps it in memory. */
export function childOf(parent: AbortSignal): AbortController {
  const child = new AbortController();
  const follow = (): void => child.abort(parent.reason);
  setMaxListeners(0, child.signal);
  child.signal.addEventListener('abort', () => parent.removeEventListener('abort', follow));
  if (parent.aborted) follow();
  else parent.addEventListener('abort', follow);
  return child;
}

/** Waits for a place under `limit`, and gives the function that frees it. */
export function takePlace(limit: LimitFunction, signal: AbortSignal | undefined): Promise<() => void> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const abort = (): void => reject(signal?.reason);
    signal?.addEventListener('abort', abort);
    void limit(() => {
      signal?.removeEventListener('abort', abort);
      return signal?.aborted ? undefined : new Promise<void>((free) => resolve(free));
    });
  });
}

/** Whether `work` ends, well or badly, within this time. */
export function endsWithin(ms: number, work: Promise<unknown>): Promise<boolean> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, ms, false);
    const ended = (): void => {
      clearTimeout(timer);
      resolve(true);
    };
    work.then(ended, ended);
  });
}
