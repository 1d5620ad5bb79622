import type { LayerInfo } from '../plan/layer.js';
import { linkPath, liveIn, type HistoryEntry } from '../store/index.js';
import type { Context } from '../sync/context.js';
import { repositoryOf, withModules } from '../sync/layers.js';
import { sourcesOf } from '../sync/moves.js';
import { UsageError } from '../system/errors.js';

/** What an environment was, or would be at some commit. */
export interface Version {
  readonly environment: string;
  readonly branch: string;
  readonly layers: readonly LayerInfo[];
  /** Absent if it was never live. */
  readonly generation?: string;
}

/** What was live before the newest entry. For a removed environment, that is what it last had. */
export function previousIn(history: readonly HistoryEntry[]): HistoryEntry | undefined {
  const [last] = history;
  return last?.action === 'removed' ? last : history.find(({ generation }) => generation === last?.previous);
}

/** `wanted` is a generation, or a commit or tag of the first source. */
export async function findVersion(
  context: Context,
  name: string,
  history: readonly HistoryEntry[],
  wanted: string,
): Promise<Version> {
  const byId = history.find(({ generation }) => generation === wanted);
  const byCommit = wanted.length < 4 ? [] : history.filter(({ commit }) => commit.startsWith(wanted.toLowerCase()));
  const entry = byId ?? (new Set(byCommit.map(({ commit }) => commit)).size === 1 ? byCommit[0] : undefined);
  if (entry) return entry;

  // A commit that was never live here: the other sources stay as they are, and its modules are worked out anew.
  const [last] = history;
  const [first, ...others] = sourcesOf(last?.layers ?? []);
  const repository = first && repositoryOf(context, first, []);
  const commit = (await repository?.findCommit(wanted)) ?? (await repository?.tag(wanted));
  if (!last || !first || commit === undefined) {
    const advice = `"gitroots history ${name}" lists what was live.`;
    throw new UsageError(
      'unknown_commit',
      `"${wanted}" is neither a generation of ${name} nor a commit or tag of ${repository?.remote ?? 'its source'}. ${advice}`,
    );
  }
  const { store } = context.target;
  const [live, { branch }] = [liveIn(store, name), last];
  const environment = { name, branch, isDefault: live?.isDefault ?? false, path: linkPath(store, name), live };
  return {
    environment: name,
    branch,
    layers: await withModules(context, environment, [{ ...first, commit }, ...others]),
  };
}
