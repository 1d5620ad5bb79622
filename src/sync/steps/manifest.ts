import { Failure } from '../../system/errors.js';
import type { Layer, LayerInfo } from '../../plan/layer.js';
import type { Folder } from '../../plan/manifest.js';
import { mergeLayers } from '../../plan/merge.js';
import { withNode } from '../../plan/paths.js';
import { unsafeLinks } from '../../plan/symlinks.js';
import { repositoryOf, requireCommit } from '../orders.js';
import { withPrivateCopy } from '../private-copy.js';
import type { RunState } from '../run-state.js';
import type { Inputs } from './stage.js';

/** From layers to all that an environment holds, and what its first commit says of itself. */
export async function buildManifest(run: RunState, inputs: Inputs, liveManifest: Folder | undefined) {
  const { order, layers: infos } = inputs;
  const { master } = run.target;
  const startedAt = new Date();
  const [first] = infos;
  if (first?.commit === undefined) throw new Failure('no_layers', 'No source has anything for this environment.');
  const loading = await Promise.allSettled(infos.map((info) => loadLayer(run, inputs, info)));
  const layers = loading.map((result) => {
    if (result.status === 'rejected') throw result.reason;
    return result.value;
  });
  const commit = await repositoryOf(run, first, infos).commit(first.commit);
  const merged = withoutUnsafeLinks(run, order.name, mergeLayers(layers));
  const withCopy = <T>(tree: Folder, use: (path: string) => Promise<T>): Promise<T> =>
    withPrivateCopy(run, inputs, tree, use);
  const build = { environment: order, layers, commit, startedAt, liveManifest, withCopy };
  const manifest = (await master.finish?.(merged, build, run.context)) ?? merged;
  return {
    manifest,
    about: { commit: commit.id, subject: commit.subject, author: commit.author, committed_at: commit.date },
  };
}

/** For a dry run: finds what would fail in working out the tree, up to the first command that would need it on disk. */
export async function rehearse(run: RunState, inputs: Inputs): Promise<void> {
  try {
    await buildManifest(run, inputs, undefined);
  } catch (error) {
    if (!(error instanceof Failure && ['dry_run', 'mirror_damaged'].includes(error.code))) throw error;
  }
}

async function loadLayer(run: RunState, { order, layers }: Inputs, info: LayerInfo): Promise<Layer> {
  if (info.kind !== 'source' && info.kind !== 'module') {
    const tree = await run.target.master.load?.(info, run.context);
    if (tree === undefined) throw new Failure('unknown_layer', `This target has no layers of the kind "${info.kind}".`);
    return { info, tree };
  }
  // A pin may name a commit that this node has never fetched.
  const commit =
    order.reason === 'branch' && info.commit !== undefined ? info.commit : await requireCommit(run, info, layers);
  return { info, tree: await repositoryOf(run, info, layers).tree(commit) };
}

function withoutUnsafeLinks({ target, report }: RunState, environment: string, manifest: Folder): Folder {
  if (target.config.symlinks === 'keep') return manifest;
  let safe = manifest;
  for (const [path, reason] of unsafeLinks(manifest, target.master.refuseLink?.bind(target.master))) {
    const message = `The symlink "${path}" is left out: ${reason.replace(/\.$/, '')}. "symlinks: keep" would keep it.`;
    report.warn({ code: 'unsafe_symlink', message, environment });
    safe = withNode(safe, path, undefined);
  }
  return safe;
}
