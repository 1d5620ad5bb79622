import type { LayerInfo } from '../plan/layer.js';
import { linkPath, liveIn, pinsOf, setPin, type Pin } from '../store/index.js';
import { locked, type Context } from '../sync/context.js';
import { repositoryOf, withModules } from '../sync/layers.js';
import type { Runner } from '../sync/runner.js';
import { UsageError } from '../system/errors.js';
import type { RollbackTask } from './queue.js';

/** Hears that an operator has pinned or unpinned an environment. */
export type OnPin = (environment: string, pin: Pin | undefined) => void;

export async function rollback(runner: Runner, task: RollbackTask, onPin: OnPin): Promise<void> {
  const { environment } = task;
  const context = runner.context();
  const { store } = context.target;
  const pin = await findPin(task, { ...context, session: context.session.urgent() });
  // Pinned before the switch: if we die in between, the next run finishes the rollback, and does not undo it.
  const before = await locked(context, () => setPin(store, environment, pin));
  await runner.sync({ hints: [], only: new Set([environment]), fetch: 'none' });
  // Somebody may have pinned or unpinned it since.
  const isOurs = (): boolean => JSON.stringify(pinsOf(store).get(environment)) === JSON.stringify(pin);
  if (runner.report.results.get(environment)?.action === 'failed')
    await locked(context, () => isOurs() && setPin(store, environment, before));
  else if (isOurs()) onPin(environment, pin);
}

export async function unpin(runner: Runner, environment: string, onPin: OnPin): Promise<void> {
  const context = runner.context();
  const { store } = context.target;
  if (await locked(context, () => setPin(store, environment, undefined))) onPin(environment, undefined);
  else if (liveIn(store, environment)) context.warn({ code: 'not_pinned', message: 'It was not pinned.', environment });
  else
    throw new UsageError('not_pinned', `${environment} is neither live nor pinned. "gitroots status" lists what is.`);
  await runner.sync({ hints: [], only: new Set([environment]), fetch: 'all' });
}

/** Takes over a pin, or its removal, that was decided elsewhere. */
export async function adoptPin(runner: Runner, environment: string, pin: Pin | undefined): Promise<void> {
  const context = runner.context();
  await locked(context, () => setPin(context.target.store, environment, pin));
  await runner.sync({ hints: [], only: new Set([environment]), fetch: pin ? 'none' : 'all' });
}

/** The pin that takes an environment to `to`, a generation or a commit, or else to its previous generation. */
async function findPin({ environment: name, to, history, by }: RollbackTask, context: Context): Promise<Pin> {
  const { store } = context.target;
  const [last] = history;
  const pin = (branch: string, layers: readonly LayerInfo[]): Pin => {
    return {
      branch,
      commit: layers[0]?.commit ?? '',
      layers,
      pinned_at: new Date().toISOString(),
      ...(by && { pinned_by: by.name }),
    };
  };
  if (to === undefined) {
    const entry = last?.action === 'removed' ? last : history.find(({ generation }) => generation === last?.previous);
    if (entry) return pin(entry.branch, entry.layers);
    throw new UsageError('no_previous', `${name} has no earlier generation. Name a commit with --to.`);
  }
  const byId = history.find(({ generation }) => generation === to);
  const byCommit = to.length < 4 ? [] : history.filter(({ commit }) => commit.startsWith(to.toLowerCase()));
  const entry = byId ?? (new Set(byCommit.map(({ commit }) => commit)).size === 1 ? byCommit[0] : undefined);
  if (entry) return pin(entry.branch, entry.layers);

  // A commit that was never live here: the other sources stay as they are, and its modules are worked out anew.
  const [first, ...others] = last?.layers.filter(({ kind }) => kind === 'source') ?? [];
  const repository = first && repositoryOf(context, first, []);
  const commit = (await repository?.findCommit(to)) ?? (await repository?.tag(to));
  if (!last || !first || commit === undefined) {
    const advice = `"gitroots history ${name}" lists what was live.`;
    throw new UsageError(
      'unknown_commit',
      `"${to}" is neither a generation of ${name} nor a commit or tag of ${repository?.remote ?? 'its source'}. ${advice}`,
    );
  }
  const live = liveIn(store, name);
  const environment = { name, branch: last.branch, isDefault: live?.isDefault ?? false, path: linkPath(store, name) };
  return pin(last.branch, await withModules(context, { ...environment, live }, [{ ...first, commit }, ...others]));
}
