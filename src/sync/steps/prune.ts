import { freezeOn } from '../../plan/freezes.js';
import {
  changeMasterState,
  freezesOf,
  occupantOf,
  readMasterState,
  readSnapshot,
  removeEnvironments,
} from '../../store/index.js';
import { locked, type Context } from '../context.js';
import { actorOf } from '../hints.js';
import { findUnwanted, findWanted, frozenRemoval, removalResult } from '../unwanted.js';
import type { Notes, Unwanted } from '../values.js';

/** Marks these as leaving, and takes the mark off each whose branch is back. */
export async function markLeaving(removals: readonly Unwanted[], context: Context): Promise<Notes> {
  if (removals.length + readMasterState(context.target.store).leaving.length > 0)
    await locked(context, () => reviewLeaving(removals, context));
  return {};
}

/** Removes the links of those that are leaving, or of `only` these. Their generations stay for their grace. */
export async function prune(only: readonly string[] | undefined, context: Context): Promise<Notes> {
  const { store } = context.target;
  const { id: run, triggers, hints, actor } = context.cause;
  if ((only ?? readMasterState(store).leaving).length === 0) return {};
  const remove = (): Notes => {
    const going = reviewLeaving([], context).filter(({ name }) => only?.includes(name) ?? true);
    const names = going.map(({ name }) => name);
    const actors = new Set(going.map(({ generation }) => actor ?? actorOf(hints, generation?.layers ?? [])));
    // The audit trail tells several apart.
    const cause = { trigger: triggers[0] ?? 'cli', actor: actors.size === 1 ? [...actors][0] : undefined, run };
    const removed = removeEnvironments(store, names, cause);
    return { results: going.filter(({ name }) => removed.has(name)).map((one) => removalResult(one)) };
  };
  return context.watch({ step: 'prune', waitingFor: 'links to be removed' }, () => locked(context, remove));
}

/** What has become of a plan's removals. Another run may have carried them out. */
export function describeRemovals(removals: readonly Unwanted[], { target: { store } }: Context): Notes {
  const { leaving } = readMasterState(store);
  const freezes = freezesOf(store);
  const message = 'Its branch is gone. It stays until the master has a config file without it.';
  const results = removals.flatMap((one) => {
    if (leaving.includes(one.name)) return removalResult(one, { code: 'prune_waiting', message });
    return occupantOf(store, one.name) === undefined ? removalResult(one) : (frozenRemoval(one, freezes) ?? []);
  });
  return { results };
}

/** Under the lock. A branch may have been pushed again, pinned or frozen since its removal was planned. */
function reviewLeaving(added: readonly Unwanted[], { target, session }: Context): Unwanted[] {
  const snapshot = readSnapshot(target.store);
  const sources = target.sources.map((source) => ({ ...source, refs: session.remembered(source.remote) }));
  const marked = new Set([...snapshot.master.leaving, ...added.map(({ name }) => name)]);
  const freezes = freezesOf(target.store);
  const leaving = findUnwanted(findWanted(target, sources, snapshot), snapshot).filter(
    ({ name }) => marked.has(name) && !freezeOn(freezes, name),
  );
  changeMasterState(target.store, (state) => (state.leaving = leaving.map(({ name }) => name)));
  return leaving;
}
