import { MirrorDamaged } from '../git/objects.js';
import type { SessionRepository } from '../git/session.js';
import type { LayerInfo } from '../plan/layer.js';
import type { Generation } from '../store/index.js';
import { Failure, toProblem } from '../system/errors.js';
import type { Environment, RunContext } from '../targets/master.js';
import type { Context, Doing, JobContext } from './context.js';
import { isFull } from './hints.js';
import { sourceOf } from './target.js';

// From a layer to its repository.

/** What a master is given while it works on one environment. */
export function masterContext(context: Context & Partial<JobContext>, live: Generation | undefined): RunContext {
  const { session, cause, warn, fail, signal, catchUp } = context;
  const refresh = cause.hints.some((hint) => isFull(hint) || hint.branch !== undefined);
  return { repositories: session, run: session.fetchers, refresh, live, warn, fail, signal, catchUp };
}

/** The sources' layers with their commits in full, and those that their content asks for. */
export async function withModules(
  context: Context,
  environment: Environment & { readonly live: Generation | undefined },
  sources: readonly LayerInfo[],
): Promise<LayerInfo[]> {
  const layers: LayerInfo[] = [];
  for (const layer of sources)
    layers.push(layer.ref === undefined ? { ...layer, commit: await requireCommit(context, layer, sources) } : layer);
  const added = await context.target.master.layers?.(environment, layers, masterContext(context, environment.live));
  return [...layers, ...(added ?? [])];
}

/** Fetches the layer's commit if the mirror lacks it. */
export async function requireCommit(context: Context, layer: LayerInfo, layers: readonly LayerInfo[]): Promise<string> {
  const repository = repositoryOf(context, layer, layers);
  const commit = await repository.findCommit(layer.commit ?? '');
  if (commit !== undefined) return commit;
  const advice = 'Check its spelling; a short commit id has to be unique.';
  throw new Failure(
    'ref_missing',
    `"${layer.name}" (${repository.remote}) has no branch, tag or commit "${layer.commit}". ${advice}`,
  );
}

/** A stored layer gets no more trust than it had: a source has to be in the config, a module under its source's rule. */
export function repositoryOf(context: Context, layer: LayerInfo, layers: readonly LayerInfo[]): SessionRepository {
  const { target, session } = context;
  const parent = layer.kind === 'source' ? layer : layers.find(({ kind }) => kind === 'source');
  const source = parent && sourceOf(target, parent);
  if (source === undefined || layer.remote === undefined) {
    throw new Failure(
      'source_missing',
      `The config has no source "${parent?.name}" (${parent?.remote}). Put it back, or unpin the environment.`,
    );
  }
  return layer.kind === 'source' ? session.open(source.config.remote) : session.open(layer.remote, source.remote);
}

/** Names the remotes that the run is waiting for. */
export function waitingForRemotes({ session }: Context, step: string, otherwise: string): Doing {
  const busy = (): string[] => [...session.fetchers].flatMap(([remote, { isBusy }]) => (isBusy ? remote : []));
  return { step, waitingFor: () => busy().slice(0, 5).join(', ') || otherwise };
}

/** Runs `work` again after each damaged mirror that it meets has been cloned again. */
export async function withHealing<T>(context: Context, work: () => Promise<T>): Promise<T> {
  for (const healed = new Set<string>(); ;) {
    try {
      return await work();
    } catch (error) {
      const damaged = error instanceof MirrorDamaged && !healed.has(error.gitDir) && error.gitDir;
      const found = [...context.session.fetchers].find(([, { fetch }]) => fetch.mirror.gitDir === damaged);
      if (found === undefined || damaged === false) throw error;
      const [remote, fetcher] = found;
      healed.add(damaged);
      await fetcher.heal().catch((cause: unknown) => {
        throw new Failure('mirror_damaged', `${toProblem(error).message}\n${toProblem(cause).message}`);
      });
      const message = `The mirror of ${remote} was damaged, and has been cloned again.`;
      context.warn({ code: 'mirror_healed', message });
    }
  }
}
