import pLimit, { type LimitFunction } from 'p-limit';
import { expire, type Retention } from './expire.js';
import { addFreezeDecisions } from './freezes.js';
import { betweenBuilds, collectContent, collectLeftovers } from './garbage.js';
import type { Generation } from './generation.js';
import { removeGeneration } from './generations.js';
import { readRecord } from './live.js';
import { readMasterState, updateMasterState } from './master-state.js';
import { mendPins } from './pins.js';
import { dropSpares, prepareSpares } from './spares.js';
import type { Store } from './store.js';

export interface CleanUp extends Retention {
  readonly signal: AbortSignal;
  /** When to remove unused content. That reads every manifest, so it is no work for a push. */
  readonly collect: 'always' | 'if-needed' | 'never';
  /** For a process that stays: what was just pushed, and whether more pushes are waiting. */
  readonly next?: { readonly pushed: readonly Generation[]; readonly isBusy: () => boolean };
}

const lines = new WeakMap<Store, LimitFunction>();

/** Removes what is no longer needed, and gets ready for the next push. Gives the time at which there is more to do. */
export function cleanUp(store: Store, { signal, collect, next, ...retention }: CleanUp): Promise<number> {
  return inTurn(store, async () => {
    const { expired, unfinished, dueAt } = await store.lock.run(() => {
      mendPins(store);
      addFreezeDecisions(store, []);
      return expire(store, retention);
    }, signal);
    const stillUnfinished = (): string[] => unfinished.filter((id) => readRecord(store.dir, id) === undefined);
    const abandoned = unfinished.length > 0 ? await betweenBuilds(store, stillUnfinished) : [];
    for (const id of [...expired, ...(abandoned ?? [])]) {
      signal.throwIfAborted();
      await removeGeneration(store, id);
    }
    if (collect === 'always' || (collect === 'if-needed' && readMasterState(store).garbage)) {
      const isDone = await collectContent(store, signal);
      await collectLeftovers(store);
      await updateMasterState(store, (state) => (state.garbage = !isDone), { signal });
    }
    if (next) await prepareSpares(store, next.pushed, next.isBusy, signal);
    return dueAt;
  });
}

/** For a full disk: gives back the room of all that no generation holds. */
export function reclaim(store: Store, signal: AbortSignal): Promise<void> {
  return inTurn(store, async () => {
    await dropSpares(store, new Set());
    await collectContent(store, signal);
  });
}

function inTurn<T>(store: Store, work: () => Promise<T>): Promise<T> {
  const line = lines.get(store) ?? pLimit(1);
  lines.set(store, line);
  return line(work);
}
