import { planEnvironments, type EnvironmentPlan, type SourceState } from '../plan/environments.js';
import { freezeHold, type Freeze } from '../plan/freezes.js';
import { directoryOf } from '../plan/naming.js';
import { guardRemovals } from '../plan/prune-guard.js';
import type { Snapshot } from '../store/index.js';
import type { Problem } from '../system/errors.js';
import { isProtected, type Target } from './target.js';
import type { Result, Unwanted } from './values.js';

/** The environments that the sources' refs ask for. One whose link is lost keeps the claims that it had. */
export function findWanted(target: Target, sources: readonly SourceState[], snapshot: Snapshot): EnvironmentPlan {
  const live = [...snapshot.live.values(), ...snapshot.lost.values()].flatMap((generation) => {
    if (generation === undefined) return [];
    const { environment, branch, isDefault, layers } = generation;
    return { name: environment, branch, isDefault, layers, remote: layers[0]?.remote };
  });
  return planEnvironments({ sources, branches: target.config.branches, naming: target.master.naming, live });
}

export function findUnwanted({ wanted }: EnvironmentPlan, { occupants, pins, master, lost }: Snapshot): Unwanted[] {
  const accounted = new Set([...wanted.map(({ name }) => name), ...pins.keys()].map(directoryOf));
  const unwanted: Unwanted[] = [];
  const add = (name: string, generation = lost.get(name)): void =>
    void unwanted.push({ name: generation?.environment ?? name, branch: generation?.branch ?? name, generation });
  for (const [directory, occupant] of occupants) {
    if (occupant.kind === 'foreign' || accounted.has(directory)) continue;
    add(directory, occupant.kind === 'live' ? occupant.generation : undefined);
  }
  for (const [name, id] of master.environments) {
    // Its link is lost as well, but the master still lists it.
    const occupant = occupants.get(directoryOf(name));
    const isGone = occupant === undefined || occupant.kind === 'foreign';
    if (id !== '' && isGone && !accounted.has(directoryOf(name))) add(name);
  }
  return unwanted;
}

/** Why each of these has to stay, if its removal looks like an accident. Those that are already leaving have passed. */
export function guard(target: Target, unwanted: readonly Unwanted[], snapshot: Snapshot): Map<string, Problem> {
  const leaving = new Set(snapshot.master.leaving);
  const removals = unwanted
    .filter(({ name }) => !leaving.has(name))
    .map(({ name, generation }) => ({ name, isProtected: isProtected(target, name, generation?.isDefault ?? false) }));
  const ours = [...snapshot.occupants.values()].filter(({ kind }) => kind !== 'foreign');
  return guardRemovals(removals, ours.length - (unwanted.length - removals.length));
}

/** How a removal is held, if its environment is frozen. */
export function frozenRemoval(one: Unwanted, freezes: readonly Freeze[]): Result | undefined {
  const hold = freezeHold(freezes, one.name);
  return hold && removalResult(one, { code: hold.code, message: `Its branch is gone, but it stays. ${hold.message}` });
}

/** With a reason it is held, and without one removed. */
export function removalResult({ name, branch, generation }: Unwanted, reason?: Problem): Result {
  const about = { name, branch, commit: generation?.commit ?? null, remote: generation?.layers[0]?.remote };
  if (reason === undefined) return { ...about, action: 'removed', generation: null };
  return { ...about, action: 'held', generation: generation?.id ?? null, ...reason };
}
