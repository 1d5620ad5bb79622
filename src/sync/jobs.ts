import type { Wanted } from '../plan/environments.js';
import { directoryOf } from '../plan/naming.js';
import { linkOf, linkPath, type Generation, type Pin, type Snapshot } from '../store/index.js';
import { toProblem } from '../system/errors.js';
import { settleLayers } from './remembered.js';
import { isProtected, sourceOf, type Target } from './target.js';
import type { FetchedSource, Job, Notes } from './values.js';

// The three reasons for a job.

export function branchJob(
  target: Target,
  wanted: Wanted,
  isPushed: boolean,
  sources: readonly FetchedSource[],
  snapshot: Snapshot,
): Job {
  const { name } = wanted;
  const planned = layersOf(wanted);
  const last = snapshot.live.get(name) ?? snapshot.lost.get(name);
  const settled = planned.problem ? planned : settleLayers(name, planned.layers, last?.layers, sources);
  return { ...common(target, wanted, snapshot), reason: 'branch', isPushed, ...settled };
}

export function pinJob(target: Target, name: string, pin: Pin, wanted: Wanted | undefined, snapshot: Snapshot): Job {
  const isDefault = wanted?.isDefault ?? snapshot.live.get(name)?.isDefault ?? name === target.master.naming.base;
  // Another node may spell a remote differently.
  const layers = pin.layers.map((layer) =>
    layer.kind === 'source' ? { ...layer, remote: sourceOf(target, layer)?.remote ?? layer.remote } : layer,
  );
  return {
    ...common(target, { name, branch: pin.branch, isDefault }, snapshot),
    reason: 'pin',
    isPushed: true,
    layers,
    unpinned: wanted && layersOf(wanted).layers,
  };
}

export function repairJob(target: Target, generation: Generation, snapshot: Snapshot): Job {
  const { environment: name, branch, isDefault, layers } = generation;
  return {
    ...common(target, { name, branch, isDefault }, snapshot),
    reason: 'repair',
    isPushed: false,
    layers,
    repairs: generation,
  };
}

/** An environment whose layers cannot be worked out fails when it is looked at, not when another is. */
export function layersOf(wanted: Wanted): Pick<Job, 'layers' | 'problem'> {
  try {
    return { layers: wanted.layers() };
  } catch (error) {
    return { layers: [], problem: toProblem(error) };
  }
}

/** The environments whose link or generation is gone. */
export function lostDrift({ store }: Target, { lost, occupants }: Snapshot): NonNullable<Notes['drift']> {
  return [...lost.keys()].map((environment) => {
    const kind = occupants.has(directoryOf(environment)) ? 'modified' : 'missing';
    return { environment, path: linkPath(store, environment), kind, repaired: false };
  });
}

function common(target: Target, { name, branch, isDefault }: Omit<Wanted, 'layers'>, snapshot: Snapshot) {
  const directory = directoryOf(name);
  return {
    name,
    branch,
    isDefault,
    path: linkPath(target.store, name),
    isProtected: isProtected(target, name, isDefault),
    live: snapshot.live.get(name),
    link: linkOf(snapshot.occupants.get(directory)),
    pin: [...snapshot.pins].find(([pinned]) => directoryOf(pinned) === directory)?.[1],
  };
}
