import { changeMasterState, type MasterDraft } from '../store/index.js';
import { locked, type Context } from './context.js';

/** Saves what the master has been told. A closing engine still does that, or the next run would tell it again. */
export function saveMasterState<T>(context: Context, change: (state: MasterDraft) => T, durable = false): Promise<T> {
  return locked(context, () => changeMasterState(context.target.store, change, { durable }), context.killing);
}

export function backOffMs(failures: number): number {
  return failures === 0 ? 0 : Math.min(1000 * 2 ** failures, 300_000);
}
