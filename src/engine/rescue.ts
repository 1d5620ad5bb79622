import { editFinder, unsearchedGenerations } from '../store/index.js';
import type { Runner } from '../sync/runner.js';
import { messageOf } from '../system/errors.js';
import { reportEdits } from './drift.js';

/**
 * Reports and keeps the hand edits in trees that are not live any more, which no sweep will see. It comes after the
 * switch, so it delays none. It says whether it has found a file that live trees may share.
 */
export async function rescueEdits(runner: Runner): Promise<boolean> {
  const { report } = runner;
  const { target, cause, signal, warn } = runner.context();
  const { store } = target;
  const only = runner.telling.own();
  if (cause.isDryRun || only?.size === 0) return false;
  const findEdits = editFinder(store, false, cause.id);
  let mayBeShared = false;
  for (const generation of unsearchedGenerations(store)) {
    const { id, environment, manifest } = generation;
    if (signal.aborted || only?.has(environment) === false || store.searched.has(id)) continue;
    try {
      const edits = store.catalog.manifest(manifest) ? await findEdits(generation) : [];
      store.searched.add(id);
      reportEdits(report, store, environment, edits, true);
      mayBeShared ||= edits.some(({ kind }) => kind === 'modified');
    } catch (error) {
      const message = `The replaced generation ${id} stays on disk, as it may hold hand edits that could not be kept: ${messageOf(error)}`;
      warn({ code: 'edits_not_kept', message, environment });
    }
  }
  return mayBeShared;
}
