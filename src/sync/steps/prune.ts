import { directoryOf } from '../../plan/naming.js';
import { removeLink } from '../../store/generations.js';
import { addHistory } from '../../store/history.js';
import { noteLive } from '../../store/last-live.js';
import type { RunState } from '../run-state.js';
import { resultOf } from './removals.js';

/** Removes the links of the environments that are leaving. Their generations stay for their grace. */
export function prune(run: RunState): void {
  const { store } = run.target;
  const ledger = run.ledger();
  const { told, live, occupants } = ledger;
  const names = told.leaving;
  if (names.length === 0) return;
  // Said before it is done, so that a link which a killed run has removed does not pass for a lost one.
  for (const name of names) told.environments.set(name, '');
  ledger.save({ durable: true });
  const [trigger = 'cli'] = run.request.triggers;
  for (const name of names) {
    const generation = live.get(name);
    const isOurs = occupants.get(directoryOf(name))?.kind !== 'foreign';
    if (isOurs) removeLink(store, name);
    noteLive(store, name, undefined);
    reportLeaving(run, name, 'removed');
    live.delete(name);
    if (isOurs) occupants.delete(directoryOf(name));
    addHistory(store, generation, { trigger, run: run.request.id });
  }
  told.leaving = [];
}

export function reportLeaving(run: RunState, name: string, action: 'removed' | 'held'): void {
  const generation = run.ledger().live.get(name);
  const result = resultOf({ name, branch: generation?.branch ?? name, generation });
  const waiting = {
    code: 'prune_waiting',
    message: 'Its branch is gone. It stays until the master has a config file without it.',
  };
  run.report.set({ ...result, action, ...(action === 'held' ? waiting : { generation: null }) });
}
