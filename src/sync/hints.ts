import type { LayerInfo } from '../plan/layer.js';
import { isValidRef } from '../plan/refs.js';
import type { Generation } from '../store/index.js';
import type { Hint } from './run.js';
import type { Source } from './target.js';

export function isPush({ refs, remotes, branch }: Hint): boolean {
  return refs !== undefined || remotes !== undefined || branch !== undefined;
}

/** A `retry` only finishes what is pending. */
export function isFull(hint: Hint): boolean {
  return !isPush(hint) && hint.trigger !== 'retry';
}

/** It asks for something of its own, so no other run can stand for it. */
export function standsAlone({ dryRun, adopt, forcePrune, skipCi }: Hint): boolean {
  return Boolean(dryRun || adopt || forcePrune || skipCi);
}

/** Who is behind a change to these layers: whoever pushed one of their refs, or else asked without naming any. */
export function actorOf(hints: readonly Hint[], layers: readonly LayerInfo[]): string | undefined {
  const asked = hints.filter(({ by }) => by !== undefined);
  const push = asked.findLast((hint) =>
    layers.some((layer) => concerns(hint, layer.remote ?? '') && hint.refs?.includes(layer.ref ?? '')),
  );
  return (push ?? asked.findLast(({ refs }) => refs === undefined))?.by?.name;
}

/** What these hints ask to fetch of one remote. */
export function refsToFetch(hints: readonly Hint[], remote: string, sources: readonly Source[]): 'all' | string[] {
  const refs = new Set<string>();
  for (const hint of hints) {
    if (isFull(hint)) return 'all';
    if (!isPush(hint) || !concerns(hint, remote)) continue;
    const named =
      hint.branch !== undefined && isPlainSource(remote, sources) ? [`refs/heads/${hint.branch}`] : hint.refs;
    if (!named?.length || !named.every(isValidRef)) return 'all';
    for (const ref of named) refs.add(ref);
  }
  return [...refs];
}

/** Whether a push can have changed what a layer holds. */
export function touches(hint: Hint, layer: LayerInfo): boolean {
  if (hint.branch !== undefined || !isPush(hint) || layer.remote === undefined || !concerns(hint, layer.remote))
    return false;
  // Any new branch of a module can displace the default_branch that it follows.
  return (
    layer.kind !== 'source' || hint.refs === undefined || (layer.ref !== undefined && hint.refs.includes(layer.ref))
  );
}

/** Whether a hint asks for a look at this environment. */
export function concernsGeneration(hint: Hint, { environment, branch, layers }: Generation): boolean {
  if (hint.branch !== undefined) return hint.branch === branch || hint.branch === environment;
  const isPushed = ({ ref }: LayerInfo): boolean => hint.refs?.includes(ref ?? '') ?? true;
  return isFull(hint) || layers.some((layer) => touches(hint, layer) && isPushed(layer));
}

/** Whether it names only refs that these protected environments follow. */
export function isUrgent(hint: Hint, live: readonly Generation[]): boolean {
  const parts = hint.branch === undefined ? (hint.refs ?? []).map((ref) => ({ ...hint, refs: [ref] })) : [hint];
  return parts.length > 0 && parts.every((part) => live.some((generation) => concernsGeneration(part, generation)));
}

function concerns(hint: Hint, remote: string): boolean {
  return hint.remotes === undefined || hint.remotes.includes(remote);
}

/** Of the only source, with nothing that redirects it, an environment needs no more than its own branch. */
function isPlainSource(remote: string, [only, ...others]: readonly Source[]): boolean {
  return others.length === 0 && only?.remote === remote && only.config.overrides === undefined;
}
