import { messageOf } from '../../system/errors.js';
import { findProject, ownStatusPrefix } from '../../plan/forges.js';
import type { Move } from '../../plan/moved.js';
import { pushedOf } from '../../plan/pushed.js';
import { shortName } from '../../plan/refs.js';
import type { AutoRollback, Engine } from '../../engine/engine.js';
import { withoutQuotes } from '../../sync/checks/describe.js';
import type { EnvironmentResult } from '../../sync/run.js';
import type { Destinations } from './destinations.js';
import { post } from '../../system/post.js';
import { statusRequest, type CommitStatus } from './status-request.js';
import type { AnnouncedFailures } from './announced.js';

export interface StatusContext {
  readonly engine: Engine;
  readonly destinations: Destinations;
  readonly announced: AnnouncedFailures;
}

export function keyOf({ target, name }: EnvironmentResult): string {
  return `${target}/${name}`;
}

/** Shows on the forge that the commits which have moved went live, or failed. The same failure is shown once. */
export async function tellForges(
  result: EnvironmentResult,
  context: StatusContext,
  signal: AbortSignal,
): Promise<void> {
  const { engine, destinations, announced } = context;
  const { action, branch, moved = [], code = '' } = result;
  const key = keyOf(result);
  const [failedCommits = '', failedCode] = announced.read().get(key) ?? [];
  const isLive = action !== 'failed';
  const pushed = pushedOf(moved, branch, action === 'created' || result.generation === null);
  const commits = pushed.map(({ commit }) => commit).join(' ');
  if (!isLive && (commits === '' || (commits === failedCommits && code === failedCode))) return;

  // A commit that is marked as failed may turn out to be live without moving, as when its link was lost.
  const liveLayers =
    isLive && failedCommits && action !== 'removed' ? engine.history(result.name, result.target)[0]?.layers : [];
  const cleared = liveLayers?.filter(
    ({ commit }) => commit && failedCommits.includes(commit) && !commits.includes(commit),
  );
  const status = {
    isLive,
    context: `${ownStatusPrefix}${destinations.name}/${key}`,
    description: isLive ? `Live in ${result.name}` : `Not live: ${reasonOf(result)}`,
  };
  for (const layer of [...pushed, ...(cleared ?? [])]) await setStatus(layer, status, destinations, signal);
  announced.update([[key, isLive ? [] : [commits, code]]]);
}

/** Replaces the status "Live" of the commits that `auto_rollback` has taken back. */
export async function tellForgesOfRollback(
  { target, environment, reason, undone }: AutoRollback,
  destinations: Destinations,
  signal: AbortSignal,
): Promise<void> {
  const context = `${ownStatusPrefix}${destinations.name}/${target}/${environment}`;
  for (const move of undone)
    await setStatus(move, { isLive: false, context, description: `Rolled back: ${reason}` }, destinations, signal);
}

async function setStatus(
  { remote = '', ref, commit = '' }: Pick<Move, 'remote' | 'ref' | 'commit'>,
  status: Omit<CommitStatus, 'commit' | 'branch'>,
  { forges }: Destinations,
  signal: AbortSignal,
): Promise<void> {
  const project = findProject(forges, remote);
  if (project === undefined) return;
  const { forge, path } = project;
  const request = statusRequest(forge, path, { ...status, commit, branch: ref && shortName(ref) });
  await post(request, signal).catch((error: unknown) => {
    throw new Error(`${path.join('/')} on ${forge.url}: ${messageOf(error)}`);
  });
}

/** Without the environment and the commit in front: a status has little room, and shows both anyway. */
function reasonOf(result: EnvironmentResult): string {
  return withoutQuotes(result)
    .replace(`${keyOf(result)}: `, '')
    .replace(/^.*?\b[0-9a-f]{12} is not live: /, '');
}
