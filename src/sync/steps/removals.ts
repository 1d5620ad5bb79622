import type { EnvironmentPlan } from '../../plan/environments.js';
import { directoryOf } from '../../plan/naming.js';
import { guardRemovals } from '../../plan/prune-guard.js';
import type { Generation } from '../../store/generation.js';
import type { RunState } from '../run-state.js';
import { isProtected } from '../target.js';

export interface Unwanted {
  readonly name: string;
  readonly branch: string;
  /** Absent if its link is broken. */
  readonly generation: Generation | undefined;
}

/** Our links that neither a branch nor a pin accounts for. */
export function unwantedEnvironments(run: RunState, plan: EnvironmentPlan): Unwanted[] {
  const { occupants, pins, told } = run.ledger();
  const accounted = new Set([...plan.wanted.map(({ name }) => name), ...pins.all.keys()].map(directoryOf));
  const unwanted: Unwanted[] = [];
  for (const [directory, occupant] of occupants) {
    if (occupant.kind === 'foreign' || accounted.has(directory)) continue;
    const generation = occupant.kind === 'live' ? occupant.generation : undefined;
    unwanted.push({ name: generation?.environment ?? directory, branch: generation?.branch ?? directory, generation });
  }
  for (const [name, id] of told.environments) {
    // Its link is lost as well, but the master still lists it.
    const occupant = occupants.get(directoryOf(name));
    const isGone = occupant === undefined || occupant.kind === 'foreign';
    if (id !== '' && isGone && !accounted.has(directoryOf(name)))
      unwanted.push({ name, branch: name, generation: undefined });
  }
  return unwanted;
}

/** Marks as leaving those that this run may remove, and reports those that it holds. */
export function decideRemovals(
  run: RunState,
  unwanted: readonly Unwanted[],
  mayGo: (one: Unwanted) => boolean,
  reliable: boolean,
): void {
  const { told, occupants } = run.ledger();
  const leaving = new Set(told.leaving.filter((name) => unwanted.some((one) => one.name === name)));
  const undecided = unwanted.filter(({ name }) => !leaving.has(name));
  if (undecided.some(mayGo)) {
    const total = [...occupants.values()].filter(({ kind }) => kind !== 'foreign').length - leaving.size;
    const removals = undecided.map(({ name, generation }) => ({
      name,
      isProtected: isProtected(run.target, name, generation?.isDefault ?? false),
    }));
    const held = guardRemovals(run.hints.some(({ forcePrune }) => forcePrune) ? [] : removals, total);
    for (const one of undecided.filter(mayGo)) {
      const problem = reliable ? held.get(one.name) : unreliable;
      if (problem === undefined) leaving.add(one.name);
      else run.report.set({ ...resultOf(one), action: 'held', ...problem });
    }
    const [reason] = reliable ? held.values() : [];
    if (reason?.code === 'prune_guard') run.report.warn(reason);
  }
  told.leaving = [...leaving];
}

const unreliable = {
  code: 'prune_unsure',
  message: 'It stays until every source has been fetched and says that it should go.',
};

export function resultOf({ name, branch, generation }: Unwanted) {
  return {
    name,
    branch,
    commit: generation?.commit ?? null,
    generation: generation?.id ?? null,
    remote: generation?.layers[0]?.remote,
  };
}
