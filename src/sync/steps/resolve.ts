import { sameContent } from '../../plan/layer.js';
import { poolOf, readHistory } from '../../store/index.js';
import { Failure } from '../../system/errors.js';
import type { JobContext } from '../context.js';
import { fingerprintOf } from '../fingerprint.js';
import { waitingForRemotes, withHealing, withModules } from '../layers.js';
import { Outdated, type Candidate, type Job } from '../values.js';

/** Settles every layer's commit or version, and with that the fingerprint of the tree. */
export async function resolve(job: Job, context: JobContext): Promise<Candidate> {
  if (job.problem) throw new Failure(job.problem.code, job.problem.message);
  if (job.isUnconfirmed) throw new Outdated();
  const { name, reason } = job;
  const { store } = context.target;
  const findLayers = () =>
    context.watch(waitingForRemotes(context, 'resolve', 'its modules'), () =>
      withHealing(context, () => withModules(context, job, job.layers)),
    );
  const layers = reason === 'branch' ? await context.turn.patiently(findLayers()) : job.layers;

  const pool = poolOf(name, job.isProtected);
  const history = reason === 'branch' ? [] : readHistory(store.dir, name, job.live);
  const earlier = history.find((entry) => sameContent(entry.layers, layers));
  const fingerprint = await fingerprintOf({ job, layers, pool, earlier }, context);
  return { job, layers, pool, fingerprint, earlier, wasLive: earlier !== undefined || reason === 'repair' };
}
