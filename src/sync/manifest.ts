import type { Layer, LayerInfo } from '../plan/layer.js';
import type { Folder } from '../plan/manifest.js';
import { Failure } from '../system/errors.js';
import type { RunContext } from '../targets/master.js';
import type { JobContext } from './context.js';
import { masterContext, repositoryOf, requireCommit } from './layers.js';
import { gitLayer, mergeSafely } from './merge-layers.js';
import { findMoves } from './moves.js';
import type { Candidate, Outcome } from './values.js';

/** From layers to all that an environment holds, and what its first commit says of itself. */
export async function buildManifest(candidate: Candidate, liveManifest: Folder | undefined, context: JobContext) {
  const { job, layers: infos, pool } = candidate;
  const { target, cause, builds } = context;
  const [startedAt, forMaster] = [new Date(), masterContext(context, job.live)];
  const [first] = infos;
  if (first?.commit === undefined) throw new Failure('no_layers', 'No source has anything for this environment.');
  const loading = await Promise.allSettled(infos.map((info) => loadLayer(candidate, info, context, forMaster)));
  const layers = loading.map((result) => {
    if (result.status === 'rejected') throw result.reason;
    return result.value;
  });
  const commit = await repositoryOf(context, first, infos).commit(first.commit);
  const merged = mergeSafely(target, layers, (problem) => context.warn({ ...problem, environment: job.name }));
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

/** For a dry run: finds what would fail in working out the tree, up to the first command that would need it on disk. */
export async function rehearse(candidate: Candidate, context: JobContext): Promise<Outcome> {
  const { job, layers } = candidate;
  try {
    await context.turn.patiently(buildManifest(candidate, undefined, context));
  } catch (error) {
    if (!(error instanceof Failure && ['dry_run', 'mirror_damaged'].includes(error.code))) throw error;
  }
  const moved = await findMoves(context, job.live?.layers ?? [], layers);
  return { action: job.live ? 'updated' : 'created', live: job.live, commit: layers[0]?.commit, moved };
}

async function loadLayer(
  { job, layers }: Candidate,
  info: LayerInfo,
  context: JobContext,
  forMaster: RunContext,
): Promise<Layer> {
  if (info.kind !== 'source' && info.kind !== 'module') {
    const tree = await context.target.master.load?.(info, forMaster);
    if (tree === undefined) throw new Failure('unknown_layer', `This target has no layers of the kind "${info.kind}".`);
    return { info, tree };
  }
  // A pin may name a commit that this node has never fetched.
  const commit =
    job.reason === 'branch' && info.commit !== undefined ? info.commit : await requireCommit(context, info, layers);
  return gitLayer(context.target, { info, tree: await repositoryOf(context, info, layers).tree(commit) }, layers);
}
