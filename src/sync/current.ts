import { isDeepStrictEqual } from 'node:util';
import { freezeHold } from '../plan/freezes.js';
import type { LayerInfo } from '../plan/layer.js';
import { directoryOf } from '../plan/naming.js';
import { commitOf, isValidRef } from '../plan/refs.js';
import { freezesOf, linkOf, liveIn, occupantOf, pinsOf, type Generation } from '../store/index.js';
import type { JobContext } from './context.js';
import { Outdated, type Candidate, type Job } from './values.js';

/**
 * Throws `Outdated` unless the config, the link, the pin and the freeze are what the job was planned on, and no branch that it
 * would move has been seen to move again. Gives true if one has, but the job is overdue and goes on.
 */
export function requireCurrent(job: Job, layers: readonly LayerInfo[], context: JobContext): boolean {
  const { store } = context.target;
  const [, pin] = [...pinsOf(store)].find(([name]) => directoryOf(name) === directoryOf(job.name)) ?? [];
  const link = linkOf(occupantOf(store, job.name));
  if (!context.isCurrent() || link !== job.link || !isDeepStrictEqual(pin, job.pin)) throw new Outdated();
  if (job.reason !== 'branch') return false;
  if (!isDeepStrictEqual(freezeHold(freezesOf(store), job.name), job.frozen)) throw new Outdated();

  let isBehind = false;
  const watched = job.tips ? [...job.tips, ...layers.filter(({ kind }) => kind !== 'source')] : layers;
  for (const { remote, ref, commit } of watched) {
    if (remote === undefined || ref === undefined || !isValidRef(ref)) continue;
    if (job.live?.layers.some((live) => live.remote === remote && live.commit === commit)) continue;
    const tip = commitOf(context.session.remembered(remote), ref);
    if (tip === commit) continue;
    if (tip === undefined || !context.turn.isOverdue()) throw new Outdated(true);
    isBehind = true;
  }
  return isBehind;
}

/** Waits until this job is the one to build its environment. If another has built the same meanwhile, gives that. */
export async function claim({ job, layers, fingerprint }: Candidate, context: JobContext) {
  const { turn, target } = context;
  for (;;) {
    const live: Generation | undefined = liveIn(target.store, job.name);
    if (live?.fingerprint === fingerprint && job.reason !== 'repair') return live;
    requireCurrent(job, layers, context);
    const rival = turn.claim(fingerprint);
    if (rival === undefined) return undefined;
    const waitingFor = 'an earlier build of this environment';
    await context.watch({ step: 'queue', isQueued: true, waitingFor }, () => turn.patiently(rival));
  }
}
