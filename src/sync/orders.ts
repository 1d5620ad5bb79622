import { Failure } from '../system/errors.js';
import type { SessionRepository } from '../git/session.js';
import type { Wanted } from '../plan/environments.js';
import type { LayerInfo } from '../plan/layer.js';
import type { Generation } from '../store/generation.js';
import { linkPath } from '../store/generations.js';
import type { Pin } from '../store/pins.js';
import type { Environment } from '../targets/master.js';
import type { RunState } from './run-state.js';

/** One environment that a run has to look at, and where its layers come from. */
export interface Order extends Environment {
  readonly reason: 'branch' | 'pin' | 'repair';
  /** All of them, each with its full commit. */
  layers(): Promise<readonly LayerInfo[]>;
  /** For the report, if working them out fails. */
  firstLayer(): LayerInfo | undefined;
}

/** `down` has the remotes that could not be fetched. */
export function branchOrder(run: RunState, wanted: Wanted, down: ReadonlySet<string>): Order {
  const { name, branch, isDefault } = wanted;
  const environment = { name, branch, isDefault, path: linkPath(run.target.store, name) };
  // What was last fetched may be older than what is live: a restored `state_dir`, or the commit that a pin kept away.
  const settled = (layer: LayerInfo): LayerInfo => {
    if (!down.has(layer.remote ?? '') || layer.ref === undefined) return layer;
    const live = run
      .ledger()
      .live.get(name)
      ?.layers.find((one) => one.name === layer.name && one.remote === layer.remote && one.ref === layer.ref);
    return { ...layer, commit: live?.commit ?? layer.commit };
  };
  let sources: readonly LayerInfo[] = [];
  const layers = async (): Promise<readonly LayerInfo[]> =>
    withModules(run, environment, (sources = wanted.layers().map(settled)));
  return { ...environment, reason: 'branch', layers, firstLayer: () => sources[0] };
}

export function pinOrder(run: RunState, name: string, pin: Pin, wanted: Wanted | undefined): Order {
  const isDefault =
    wanted?.isDefault ?? run.ledger().live.get(name)?.isDefault ?? name === run.target.master.naming.base;
  // Another node may spell a remote differently.
  const layers = pin.layers.map((layer) =>
    layer.kind === 'source' ? { ...layer, remote: sourceOf(run, layer)?.remote ?? layer.remote } : layer,
  );
  return fixedOrder(run, { environment: name, branch: pin.branch, isDefault, layers }, 'pin');
}

export function repairOrder(run: RunState, generation: Generation): Order {
  return fixedOrder(run, generation, 'repair');
}

/** The sources' layers with their commits in full, and those that their content asks for. */
export async function withModules(
  run: RunState,
  environment: Environment,
  sources: readonly LayerInfo[],
): Promise<LayerInfo[]> {
  const layers: LayerInfo[] = [];
  for (const layer of sources)
    layers.push(layer.ref === undefined ? { ...layer, commit: await requireCommit(run, layer, sources) } : layer);
  const added = await run.target.master.layers?.(environment, layers, run.context);
  return [...layers, ...(added ?? [])];
}

/** Fetches the layer's commit if the mirror lacks it. */
export async function requireCommit(run: RunState, layer: LayerInfo, layers: readonly LayerInfo[]): Promise<string> {
  const repository = repositoryOf(run, layer, layers);
  const commit = await repository.findCommit(layer.commit ?? '');
  if (commit !== undefined) return commit;
  const advice = 'Check its spelling; a short commit id has to be unique.';
  throw new Failure(
    'ref_missing',
    `"${layer.name}" (${repository.remote}) has no branch, tag or commit "${layer.commit}". ${advice}`,
  );
}

/** A stored layer gets no more trust than it had: a source has to be in the config, a module under its source's rule. */
export function repositoryOf(run: RunState, layer: LayerInfo, layers: readonly LayerInfo[]): SessionRepository {
  const parent = layer.kind === 'source' ? layer : layers.find(({ kind }) => kind === 'source');
  const source = parent && sourceOf(run, parent);
  if (source === undefined || layer.remote === undefined) {
    throw new Failure(
      'source_missing',
      `The config has no source "${parent?.name}" (${parent?.remote}). Put it back, or unpin the environment.`,
    );
  }
  return layer.kind === 'source'
    ? run.session.open(source.config.remote)
    : run.session.open(layer.remote, source.remote);
}

export function sourceOf({ target: { sources } }: RunState, layer: LayerInfo) {
  const sameRemote = sources.filter(({ remote }) => remote === layer.remote);
  return (
    sameRemote.find(({ name }) => name === layer.name) ??
    sameRemote[0] ??
    sources.find(({ name }) => name === layer.name)
  );
}

type Fixed = Pick<Generation, 'environment' | 'branch' | 'isDefault' | 'layers'>;

function fixedOrder(
  run: RunState,
  { environment: name, branch, isDefault, layers }: Fixed,
  reason: Order['reason'],
): Order {
  const path = linkPath(run.target.store, name);
  return { name, branch, isDefault, path, reason, layers: () => Promise.resolve(layers), firstLayer: () => layers[0] };
}
