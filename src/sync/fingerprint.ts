import { join } from 'node:path';
import type { LayerInfo } from '../plan/layer.js';
import { mergeLayers } from '../plan/merge.js';
import { directoryOf } from '../plan/naming.js';
import { canMoveLinks } from '../plan/own-links.js';
import { poolOf, readRecord } from '../store/index.js';
import { digest } from '../system/digest.js';
import { Failure } from '../system/errors.js';
import { makeFolder, readText, writeAtomically } from '../system/files.js';
import type { JobContext } from './context.js';
import { repositoryOf, withHealing } from './layers.js';
import { gitLayer, mergeSafely, takesSubmodules, withSafeLinks } from './merge-layers.js';
import type { Target } from './target.js';
import type { Candidate, Job } from './values.js';

type Settled = Pick<Candidate, 'job' | 'layers' | 'pool' | 'earlier'>;

/**
 * Names the tree that these layers and the config give. Builder 1, of release 0.1.0, read links where they are placed,
 * and builder 2 reads them in their own repository. A tree of builder 1 stays if builder 2 would make the same.
 */
export async function fingerprintOf(settled: Settled, context: JobContext): Promise<string> {
  const { job, layers, earlier } = settled;
  const { target } = context;
  const first = digestOf(1, settled, target);
  if (!canMoveLinks(layers)) return first;
  const isLive = job.live?.fingerprint === first;
  // A pin or a repair asks for the tree as it was.
  const keepsFirst =
    job.reason === 'branch'
      ? isLive && (await isBuiltAlike(settled, first, context))
      : isLive || (earlier && readRecord(target.store.dir, earlier.generation))?.fingerprint === first;
  return keepsFirst ? first : digestOf(2, settled, target);
}

/** Whether the plan alone shows that a branch's job has nothing to do. Modules and short commits have to be resolved first. */
export function isUpToDate(job: Job, target: Target): boolean {
  const { name, reason, layers, live, problem, isUnconfirmed, isProtected } = job;
  if (reason !== 'branch' || problem || isUnconfirmed || target.master.layers || !layers.every(({ ref }) => ref))
    return false;
  return (
    live?.fingerprint ===
    digestOf(canMoveLinks(layers) ? 2 : 1, { job, layers, pool: poolOf(name, isProtected) }, target)
  );
}

function digestOf(builder: number, { job, layers, pool }: Omit<Settled, 'earlier'>, target: Target): string {
  const { config, master } = target;
  const settings = [builder, master.fingerprint, config.symlinks, config.link, config.owner, config.group];
  const bare = layers.flatMap((layer, at) => (takesSubmodules(target, layer, layers) ? [] : at));
  return digest([settings, job.name, job.branch, job.isDefault, pool, layers.map(layerKey), ...bare]);
}

/** In a fixed order, as a layer that has been through JSON or another node may have its keys in any. */
function layerKey(layer: LayerInfo): unknown {
  const { kind, name, remote, ref, commit, version, root, mount, replaces = false, exclude = [], detail = {} } = layer;
  const details = Object.entries(detail).sort(([a], [b]) => (a < b ? -1 : 1));
  return [kind, name, remote, ref, commit, version, root, mount, replaces, exclude, details];
}

/** It reads the sources' trees once, and notes a yes in `state_dir`. If they cannot be read, the next run asks again. */
async function isBuiltAlike({ job, layers }: Settled, fingerprint: string, context: JobContext): Promise<boolean> {
  const { target, cause, turn } = context;
  const folder = join(target.store.stateFolder, 'links-checked');
  const note = join(folder, directoryOf(job.name));
  if (readText(note) === fingerprint) return true;
  const compare = async (): Promise<boolean> => {
    const sources = [];
    for (const info of layers.filter(({ kind }) => kind === 'source')) {
      const tree = await repositoryOf(context, info, layers).tree(info.commit ?? '');
      sources.push(await gitLayer(target, { info, tree }, layers));
    }
    return withSafeLinks(target, mergeLayers(sources, ignore), ignore).id === mergeSafely(target, sources, ignore).id;
  };
  try {
    if (!(await turn.patiently(withHealing(context, compare)))) return false;
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    context.warn({
      code: error.code,
      message: `Its symlinks were not checked: ${error.message}`,
      environment: job.name,
    });
    return true;
  }
  if (cause.isDryRun) return true;
  makeFolder(folder, { mode: 0o700 });
  writeAtomically(note, fingerprint);
  return true;
}

function ignore(): void {}
