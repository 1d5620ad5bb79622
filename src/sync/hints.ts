import type { LayerInfo } from '../plan/layer.js';
import { isValidRef } from '../plan/refs.js';
import type { Hint } from './run.js';
import type { Source } from './target.js';

export function isPush({ refs, remotes, branch }: Hint): boolean {
  return refs !== undefined || remotes !== undefined || branch !== undefined;
}

/** A `retry` only finishes what is owed. */
export function isFull(hint: Hint): boolean {
  return !isPush(hint) && hint.trigger !== 'retry';
}

/** It asks for something of its own, so no other run can stand for it. */
export function standsAlone({ dryRun, adopt, forcePrune }: Hint): boolean {
  return Boolean(dryRun || adopt || forcePrune);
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

function concerns(hint: Hint, remote: string): boolean {
  return hint.remotes === undefined || hint.remotes.includes(remote);
}

/** Of the only source, with nothing that redirects it, an environment needs no more than its own branch. */
function isPlainSource(remote: string, [only, ...others]: readonly Source[]): boolean {
  return others.length === 0 && only?.remote === remote && only.config.overrides === undefined;
}
