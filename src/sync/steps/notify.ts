import { wakeBy, type RunState } from '../run-state.js';
import { backOffMs, oweRestart } from '../told.js';

/** Has the master drop what it has cached of each environment that is not as it was last told. */
export async function flushCaches(run: RunState): Promise<void> {
  const ledger = run.ledger();
  const { told, live } = ledger;
  const changed = new Map<string, string | undefined>();
  for (const [name, { id }] of live) if (told.environments.get(name) !== id) changed.set(name, id);
  for (const [name, id] of told.environments) {
    // One that is lost, not removed, is remembered until it is repaired.
    if (id === '' && !live.has(name)) changed.set(name, undefined);
  }
  if (changed.size === 0) return;
  try {
    const notified = await run.target.master.notify([...changed.keys()], run.report.warn);
    if (notified === 'restart') oweRestart(told, true);
    if (notified === 'flushed') run.report.flushed = true;
  } catch (error) {
    told.flushFailures = (told.flushFailures ?? 0) + 1;
    wakeBy(run, Date.now() + backOffMs(told.flushFailures));
    throw error;
  }
  told.flushFailures = undefined;
  for (const [name, id] of changed) {
    if (id === undefined) told.environments.delete(name);
    else told.environments.set(name, id);
  }
}
