import type { Wanted } from '../../plan/environments.js';
import { freezeHold, type Freeze } from '../../plan/freezes.js';
import type { LayerInfo } from '../../plan/layer.js';
import { directoryOf } from '../../plan/naming.js';
import { shortName } from '../../plan/refs.js';
import type { Snapshot } from '../../store/index.js';
import type { Problem } from '../../system/errors.js';
import { touches } from '../hints.js';
import { branchJob, layersOf, lostDrift, pinJob, repairJob } from '../jobs.js';
import { isOnlyRemembered } from '../remembered.js';
import type { Target } from '../target.js';
import { findUnwanted, findWanted, frozenRemoval, guard, removalResult } from '../unwanted.js';
import type { FetchedSource, Job, Plan, Result, Scope, Unwanted } from '../values.js';

interface Named {
  readonly name: string;
  readonly branch: string;
}

/** Decides what to build, hold and remove. It reads and changes nothing. */
export function plan(
  target: Target,
  scope: Scope,
  sources: readonly FetchedSource[],
  snapshot: Snapshot,
  freezes: readonly Freeze[],
): Plan {
  const { hints, only } = scope;
  const { live, lost, pins, occupants, master } = snapshot;
  const branches = new Set(hints.flatMap(({ branch }) => branch ?? []));
  const pushed = new Set(only ? [] : hints.flatMap(({ refs }) => refs?.map(shortName) ?? []));
  const anyPush = !only && hints.some(({ refs, remotes }) => refs ?? remotes);
  // Once all of a source's refs were listed, as for a deletion, anything may have changed.
  const isListed = sources.some(({ fetched }) => fetched === 'all' || fetched === 'failed');
  const isWide = !only && isListed && hints.some(({ branch, trigger }) => branch === undefined && trigger !== 'retry');
  const isNamed = ({ name, branch }: Named): boolean => only?.has(name) ?? (branches.has(branch) || branches.has(name));
  const isAsked = (one: Named): boolean => isNamed(one) || pushed.has(one.branch);
  const isHit = (layer: LayerInfo): boolean => hints.some((hint) => touches(hint, layer));
  // This spares a push from working out the layers of a thousand other branches.
  const goesByBranch = followsOwnBranches(target) && hints.every(({ refs }) => refs);
  const isTouched = (wanted: Wanted): boolean =>
    live.get(wanted.name)?.layers.some(isHit) ||
    ((!goesByBranch || pushed.has(wanted.branch)) && layersOf(wanted).layers.some(isHit));

  const found = findWanted(target, sources, snapshot);
  const isReliable = found.errors.length === 0 && sources.every(({ refs, fetched }) => refs && fetched !== 'failed');
  const unwanted = findUnwanted(found, snapshot);
  const going = isListed ? unwanted.filter((one) => isWide || isNamed(one)) : [];
  const guarded = guard(target, hints.some(({ forcePrune }) => forcePrune) ? [] : unwanted, snapshot);
  const held: Result[] = [];
  const removals: Unwanted[] = [];
  for (const one of going) {
    const reason = master.leaving.includes(one.name) ? undefined : isReliable ? guarded.get(one.name) : unsure;
    const frozen = frozenRemoval(one, freezes);
    if (frozen ?? reason) held.push(frozen ?? removalResult(one, reason));
    else removals.push(one);
  }
  const tooMany = held.find(({ code }) => code === 'prune_guard');

  // Whatever a run is for, what was live comes back first: the branch's tip may not pass its checks.
  const mends = !only && !hints.some(({ dryRun }) => dryRun);
  const jobs: Job[] = [...(scope.repair ?? []), ...(mends ? lost.values() : [])].flatMap((generation) => {
    const name = generation?.environment ?? '';
    const isDamaged = (live.get(name) ?? lost.get(name))?.id === generation?.id;
    const stays = !removals.some((one) => one.name === name);
    return generation && isDamaged && stays ? repairJob(target, generation, snapshot) : [];
  });
  const later: Job[] = [];
  const pinned = new Set([...pins.keys()].map(directoryOf));
  for (const wanted of found.wanted) {
    const isPushed = isAsked(wanted) || (anyPush && isTouched(wanted));
    if (!(isPushed || isWide) || pinned.has(directoryOf(wanted.name))) continue;
    const job = { ...branchJob(target, wanted, isPushed, sources, snapshot), frozen: freezeHold(freezes, wanted.name) };
    const isNew = !occupants.has(directoryOf(job.name)) && !lost.has(job.name);
    if (isNew && isOnlyRemembered(job.branch, job.layers, sources)) held.push(notCreated(job));
    else (isPushed ? jobs : later).push(job);
  }
  for (const [name, pin] of pins) {
    const wanted = found.wanted.find((other) => other.name === name);
    if (isWide || isAsked({ name, branch: pin.branch }) || (anyPush && wanted && isTouched(wanted)))
      jobs.push(pinJob(target, name, pin, wanted, snapshot));
  }

  const known = [...found.wanted, ...found.held, ...unwanted, ...live.values()];
  const unknown = [...(isReliable ? branches : [])].filter(
    (branch) => !known.some((one) => one.branch === branch || ('name' in one && one.name === branch)),
  );
  const isNews = hints.some(({ trigger }) => trigger !== 'retry');
  const { base } = target.master.naming;
  const defaults = found.wanted.filter(({ isDefault }) => isDefault).map(({ name }) => name);
  return {
    jobs: [...jobs, ...later],
    removals,
    essential: base === undefined ? defaults : defaults.includes(base) || !isReliable ? [base] : [],
    isWide,
    needsListing: going.length > 0 && sources.some(({ fetched }) => fetched === 'nothing' || fetched === 'some'),
    notes: {
      results: held,
      refused: found.held
        .filter((one) => isWide || isAsked(one))
        .map((one) => ({ ...one, action: 'held', generation: null })),
      warnings: [
        ...(tooMany ? [{ code: 'prune_guard', message: tooMany.message ?? '' }] : []),
        ...(isNews ? found.warnings : []),
        ...unknown.map(unknownBranch),
      ],
      errors: isNews ? found.errors : [],
      drift: mends ? lostDrift(target, snapshot) : [],
    },
  };
}

/** Whether each environment's only source is its own branch or tag. */
function followsOwnBranches({ sources }: Target): boolean {
  return sources.length === 1 && sources.every(({ config }) => !(config.ref ?? config.fallback ?? config.overrides));
}

const unsure: Problem = {
  code: 'prune_unsure',
  message: 'It stays until every source has been fetched and says that it should go.',
};

function notCreated({ name, branch, layers: [first] }: Job): Result {
  const message = 'It is not created until its source answers, as the branch may have been deleted.';
  const [commit, remote] = [first?.commit ?? null, first?.remote];
  return { name, branch, action: 'held', commit, generation: null, remote, code: 'source_unavailable', message };
}

function unknownBranch(branch: string): Problem {
  const message = `No environment comes from a branch "${branch}". Check the name, and the "branches" filter.`;
  return { code: 'unknown_branch', message };
}
