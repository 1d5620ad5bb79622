import { UsageError } from '../system/errors.js';
import type { LayerInfo } from '../plan/layer.js';
import { linkPath } from '../store/generations.js';
import { readHistory } from '../store/history.js';
import type { Pin } from '../store/pins.js';
import { repositoryOf, withModules } from './orders.js';
import type { RunState } from './run-state.js';

/** The pin that takes an environment to `to`, a generation or a commit, or else to its previous generation. */
export async function rollbackPin(run: RunState, name: string, to: string | undefined): Promise<Pin> {
  const { store } = run.target;
  const live = run.ledger().live.get(name);
  const history = readHistory(store.dir, name, live);
  const [last] = history;
  const pin = (branch: string, layers: readonly LayerInfo[]): Pin => {
    return { branch, commit: layers[0]?.commit ?? '', layers, pinned_at: new Date().toISOString() };
  };
  if (to === undefined) {
    const entry =
      last?.action === 'removed' ? last : history.find(({ generation }) => generation === (live ?? last)?.previous);
    if (entry) return pin(entry.branch, entry.layers);
    throw new UsageError('no_previous', `${name} has no earlier generation. Name a commit with --to.`);
  }
  const byId = history.find(({ generation }) => generation === to);
  const byCommit = to.length < 4 ? [] : history.filter(({ commit }) => commit.startsWith(to.toLowerCase()));
  const entry = byId ?? (new Set(byCommit.map(({ commit }) => commit)).size === 1 ? byCommit[0] : undefined);
  if (entry) return pin(entry.branch, entry.layers);

  // A commit that was never live here: the other sources stay as they are, and its modules are worked out anew.
  const [first, ...others] = last?.layers.filter(({ kind }) => kind === 'source') ?? [];
  const repository = first && repositoryOf(run, first, []);
  const commit = (await repository?.findCommit(to)) ?? (await repository?.tag(to));
  if (!last || !first || commit === undefined) {
    const advice = `"gitroots history ${name}" lists what was live.`;
    throw new UsageError(
      'unknown_commit',
      `"${to}" is neither a generation of ${name} nor a commit or tag of ${repository?.remote ?? 'its source'}. ${advice}`,
    );
  }
  const environment = { name, branch: last.branch, isDefault: live?.isDefault ?? false, path: linkPath(store, name) };
  return pin(last.branch, await withModules(run, environment, [{ ...first, commit }, ...others]));
}
