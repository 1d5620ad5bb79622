import type { Layer, LayerInfo } from '../plan/layer.js';
import type { Folder } from '../plan/manifest.js';
import { Failure } from '../system/errors.js';
import { findRefusal } from './checks/enforce.js';
import { plannedTree } from './checks/trees.js';
import type { Context, JobContext } from './context.js';
import { masterContext, repositoryOf, requireCommit } from './layers.js';
import { gitLayer, mergeSafely } from './merge-layers.js';
import { findMoves } from './moves.js';
import type { Candidate, Job, Outcome } from './values.js';

/** From layers to all that an environment holds, and what its first commit says of itself. */
export async function buildManifest(candidate: Candidate, liveManifest: Folder | undefined, context: JobContext) {
  const { job, layers: infos, pool } = candidate;
  const { target, cause, builds } = context;
  const [startedAt, forMaster] = [new Date(), masterContext(context, job.live)];
  const [first] = infos;
  if (first?.commit === undefined) throw new Failure('no_layers', 'No source has anything for this environment.');
  const { layers, merged } = await mergedTree(context, job, infos, forMaster);
  const commit = await repositoryOf(context, first, infos).commit(first.commit);
  const withCopy = async <T>(tree: Folder, use: (path: string) => Promise<T>): Promise<T> => {
    if (cause.isDryRun) throw new Failure('dry_run', 'A dry run writes no tree.');
    return builds.withCopy(job.name, pool, tree, use);
  };
  const build = { environment: job, layers, commit, startedAt, liveManifest, withCopy };
  const manifest = (await target.master.finish?.(merged, build, forMaster)) ?? merged;
  return {
    manifest,
    about: { commit: commit.id, subject: commit.subject, author: commit.author, committed_at: commit.date },
  };
}

/** For a dry run: finds what would fail in working out and parsing the tree, up to the first command that would need it on disk. */
export async function rehearse(candidate: Candidate, context: JobContext): Promise<Outcome> {
  const { job, layers } = candidate;
  try {
    const { manifest } = await context.turn.patiently(buildManifest(candidate, undefined, context));
    const refusal = await findRefusal(candidate, plannedTree(layers, manifest), context);
    if (refusal !== undefined) throw new Failure('check_failed', refusal);
  } catch (error) {
    if (!(error instanceof Failure && ['dry_run', 'mirror_damaged'].includes(error.code))) throw error;
  }
  const moved = await findMoves(context, job.live?.layers ?? [], layers);
  return { action: job.live ? 'updated' : 'created', live: job.live, commit: layers[0]?.commit, moved };
}

/** The layers' trees, and all that they make together before the master adds its files. */
export async function mergedTree(
  context: Context,
  { name, reason }: Pick<Job, 'name' | 'reason'>,
  infos: readonly LayerInfo[],
  forMaster = masterContext(context, undefined),
) {
  const { target } = context;
  const load = async (info: LayerInfo): Promise<Layer> => {
    if (info.kind !== 'source' && info.kind !== 'module') {
      const tree = await target.master.load?.(info, forMaster);
      if (tree !== undefined) return { info, tree };
      throw new Failure('unknown_layer', `This target has no layers of the kind "${info.kind}".`);
    }
    // A pin may name a commit that this node has never fetched.
    const commit = (reason === 'branch' && info.commit) || (await requireCommit(context, info, infos));
    return gitLayer(target, { info, tree: await repositoryOf(context, info, infos).tree(commit) }, infos);
  };
  const layers = (await Promise.allSettled(infos.map(load))).map((result) => {
    if (result.status === 'rejected') throw result.reason;
    return result.value;
  });
  return { layers, merged: mergeSafely(target, layers, (problem) => context.warn({ ...problem, environment: name })) };
}
