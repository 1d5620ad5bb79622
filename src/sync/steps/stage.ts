import { join } from 'node:path';
import { Failure, toProblem } from '../../system/errors.js';
import { MirrorDamaged } from '../../git/objects.js';
import type { LayerInfo } from '../../plan/layer.js';
import type { Folder } from '../../plan/manifest.js';
import { copyAside } from '../../store/aside.js';
import { poolOf, type OnEdited } from '../../store/content.js';
import type { Generation } from '../../store/generation.js';
import { stageGeneration, type Staged } from '../../store/generations.js';
import { readHistory, type HistoryEntry } from '../../store/history.js';
import { readRecord } from '../../store/live.js';
import { digest } from '../../system/digest.js';
import { newId } from '../../system/ids.js';
import type { Order } from '../orders.js';
import type { RunState } from '../run-state.js';
import { isProtected, type Target } from '../target.js';
import { buildManifest } from './manifest.js';

/** Raise it when the same layers and config come out as a different tree. */
const builderVersion = 1;

/** An order with all that shapes its tree. */
export interface Inputs {
  readonly order: Order;
  readonly layers: readonly LayerInfo[];
  readonly pool: string;
  readonly fingerprint: string;
}

export function inputsOf(target: Target, order: Order, layers: readonly LayerInfo[]): Inputs {
  const { name, branch, isDefault } = order;
  const { symlinks, link, owner, group } = target.config;
  const pool = poolOf(name, isProtected(target, name, isDefault));
  const settings = [builderVersion, target.master.fingerprint, symlinks, link, owner, group];
  return { order, layers, pool, fingerprint: digest([settings, name, branch, isDefault, pool, layers.map(layerKey)]) };
}

/** The entry of history that had these very layers. What was live once needs no checks. */
export function earlierEntry(run: RunState, { order, layers }: Inputs): HistoryEntry | undefined {
  if (order.reason === 'branch') return undefined;
  const history = readHistory(run.target.store.dir, order.name, run.ledger().live.get(order.name));
  return history.find((entry) => sameLayers(entry.layers, layers));
}

export function sameLayers(a: readonly LayerInfo[], b: readonly LayerInfo[]): boolean {
  const content = ({ commit, version, root, mount }: LayerInfo): unknown => [commit, version, root, mount];
  return JSON.stringify(a.map(content)) === JSON.stringify(b.map(content));
}

/** Builds a whole generation beside the live one. */
export async function stage(run: RunState, inputs: Inputs, earlier: HistoryEntry | undefined): Promise<Staged> {
  const { store } = run.target;
  const live = run.ledger().live.get(inputs.order.name);
  const record = earlier && readRecord(store.dir, earlier.generation);
  // A generation that is still kept needs neither mirror nor remote.
  let kept = record?.fingerprint === inputs.fingerprint ? store.catalog.manifest(record.manifest) : undefined;
  let liveManifest = live && store.catalog.manifest(live.manifest);
  const healed = new Set<string>();
  for (;;) {
    try {
      const { manifest, about } =
        kept && record ? { manifest: kept, about: record } : await buildManifest(run, inputs, liveManifest);
      const generation = describe(run, inputs, manifest, about, previousOf(run, inputs, earlier));
      return await stageGeneration(store, run.supply, generation, manifest, noteEditedEntry(run, inputs.order.name));
    } catch (error) {
      run.stopping.throwIfAborted();
      const lost = toProblem(error).code === 'content_missing';
      if (lost && kept) kept = undefined;
      else if (lost && liveManifest) liveManifest = undefined;
      else await healOrThrow(run, error, healed);
    }
  }
}

/** For a build that meets an edited entry: the generation that it was edited in may be about to go. */
function noteEditedEntry(run: RunState, environment: string): OnEdited {
  return (entry, path) => {
    if (run.report.drift.some((drift) => drift.environment === environment)) return;
    run.suspicious = true;
    const kept = copyAside(run.target.store, run.request.id, join('.content', path), entry);
    run.report.warn({
      code: 'drift_repaired',
      message: `The stored "${path}" had been edited by hand. That version is at ${kept}.`,
      environment,
    });
  };
}

/** Clones a damaged mirror again, so that the caller can try once more. */
export async function healOrThrow(run: RunState, error: unknown, healed: Set<string>): Promise<void> {
  const damaged = error instanceof MirrorDamaged && !healed.has(error.gitDir) && error.gitDir;
  const repository = run.session.opened().find(({ gitDir }) => gitDir === damaged);
  if (repository === undefined) throw error;
  healed.add(repository.gitDir);
  try {
    await repository.heal();
  } catch (cause) {
    throw new Failure('mirror_damaged', `${toProblem(error).message}\n${toProblem(cause).message}`);
  }
  run.report.warn({
    code: 'mirror_healed',
    message: `The mirror of ${repository.remote} was damaged, and has been cloned again.`,
  });
}

type About = Pick<Generation, 'commit' | 'subject' | 'author' | 'committed_at'>;

function describe(
  run: RunState,
  inputs: Inputs,
  manifest: Folder,
  about: About,
  previous: string | undefined,
): Generation {
  const { order, layers, pool, fingerprint } = inputs;
  const { commit, subject, author, committed_at } = about;
  const { task, triggers, id } = run.request;
  const pushed = run.hints.find(({ refs }) => refs?.some((ref) => layers.some((layer) => layer.ref === ref)));
  const [first = 'cli'] = triggers;
  return {
    id: newId(),
    environment: order.name,
    branch: order.branch,
    isDefault: order.isDefault,
    commit,
    subject,
    author,
    committed_at,
    layers,
    fingerprint,
    manifest: manifest.id,
    pool,
    created_at: new Date().toISOString(),
    trigger: order.reason === 'repair' ? 'drift' : task?.type === 'rollback' ? 'rollback' : (pushed?.trigger ?? first),
    run: id,
    previous,
  };
}

/** Rolling back twice goes two steps back, and a rebuild of the same layers is no step. */
function previousOf(run: RunState, { order, layers }: Inputs, earlier: HistoryEntry | undefined): string | undefined {
  if (earlier) return earlier.previous;
  const live = run.ledger().live.get(order.name);
  const last = live ? { ...live, generation: live.id } : readHistory(run.target.store.dir, order.name)[0];
  return last && sameLayers(last.layers, layers) ? last.previous : last?.generation;
}

/** In a fixed order, as a layer that has been through JSON or another node may have its keys in any. */
function layerKey({
  kind,
  name,
  remote,
  ref,
  commit,
  version,
  root,
  mount,
  replaces,
  exclude,
  detail,
}: LayerInfo): unknown {
  return [
    kind,
    name,
    remote,
    ref,
    commit,
    version,
    root,
    mount,
    replaces ?? false,
    exclude ?? [],
    Object.entries(detail ?? {}).sort(([a], [b]) => (a < b ? -1 : 1)),
  ];
}
