import { sameContent, type LayerInfo } from '../../plan/layer.js';
import { poolOf, readHistory } from '../../store/index.js';
import { digest } from '../../system/digest.js';
import { Failure } from '../../system/errors.js';
import type { JobContext } from '../context.js';
import { waitingForRemotes, withHealing, withModules } from '../layers.js';
import { Outdated, type Candidate, type Job } from '../values.js';

/** Raise it when the same layers and config come out as a different tree. */
const builderVersion = 1;

/** Settles every layer's commit or version, and with that the fingerprint of the tree. */
export async function resolve(job: Job, context: JobContext): Promise<Candidate> {
  if (job.problem) throw new Failure(job.problem.code, job.problem.message);
  if (job.isUnconfirmed) throw new Outdated();
  const { name, branch, isDefault, reason } = job;
  const { config, master, store } = context.target;
  const findLayers = () =>
    context.watch(waitingForRemotes(context, 'resolve', 'its modules'), () =>
      withHealing(context, () => withModules(context, job, job.layers)),
    );
  const layers = reason === 'branch' ? await context.turn.patiently(findLayers()) : job.layers;

  const pool = poolOf(name, job.isProtected);
  const settings = [builderVersion, master.fingerprint, config.symlinks, config.link, config.owner, config.group];
  const fingerprint = digest([settings, name, branch, isDefault, pool, layers.map(layerKey)]);
  const history = reason === 'branch' ? [] : readHistory(store.dir, name, job.live);
  const earlier = history.find((entry) => sameContent(entry.layers, layers));
  return { job, layers, pool, fingerprint, earlier, wasLive: earlier !== undefined || reason === 'repair' };
}

/** In a fixed order, as a layer that has been through JSON or another node may have its keys in any. */
function layerKey(layer: LayerInfo): unknown {
  const { kind, name, remote, ref, commit, version, root, mount, replaces = false, exclude = [], detail = {} } = layer;
  const details = Object.entries(detail).sort(([a], [b]) => (a < b ? -1 : 1));
  return [kind, name, remote, ref, commit, version, root, mount, replaces, exclude, details];
}
