import { hasHandedOver } from '../../plan/naming.js';
import { liveIn, liveOf, readMasterState, requireRestart, type Generation, type Store } from '../../store/index.js';
import { toProblem } from '../../system/errors.js';
import type { Context } from '../context.js';
import { backOffMs, saveMasterState } from '../master-state.js';
import type { Notes } from '../values.js';

/** Has the master drop what it has cached of each environment, or of `only` these, that is not as it was last told. */
export async function notify(only: ReadonlySet<string> | undefined, context: Context): Promise<Notes> {
  const { master, store } = context.target;
  const { environments } = readMasterState(store);
  const live = readLive(store, only);
  const changed = new Map<string, string | undefined>();
  for (const [name, { id }] of live) if (environments.get(name) !== id) changed.set(name, id);
  // One that is lost, not removed, is remembered until it is repaired.
  for (const [name, id] of only ? [] : environments) {
    if (id === '' ? !live.has(name) : hasHandedOver(name, live)) changed.set(name, undefined);
  }
  if (changed.size === 0) return {};

  try {
    const notified = await context.watch({ step: 'notify', waitingFor: 'the master to flush its cache' }, () =>
      master.notify([...changed.keys()], context.warn),
    );
    await saveMasterState(context, (state) => {
      // Another run may have switched or flushed it meanwhile.
      const liveNow = readLive(store, changed.size === 1 ? new Set(changed.keys()) : undefined);
      state.flushFailures = undefined;
      for (const [name, id] of changed) {
        if (state.environments.get(name) === id || liveNow.get(name)?.id !== id) continue;
        if (notified === 'restart') requireRestart(state, true);
        if (id === undefined) state.environments.delete(name);
        else state.environments.set(name, id);
      }
    });
    return { flushed: notified === 'flushed' };
  } catch (error) {
    const failures = await saveMasterState(context, (state) => (state.flushFailures = (state.flushFailures ?? 0) + 1));
    return { errors: [toProblem(error)], wakeAt: Date.now() + backOffMs(failures) };
  }
}

function readLive(store: Store, only: ReadonlySet<string> | undefined): ReadonlyMap<string, Generation> {
  const { released } = readMasterState(store);
  const live = only ? [...only].map((name) => liveIn(store, name)) : [...liveOf(store.listing.current()).values()];
  return new Map(live.flatMap((one) => (one && !released.has(one.id) ? [[one.environment, one]] : [])));
}
