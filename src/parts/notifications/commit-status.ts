import { messageOf } from '../../system/errors.js';
import { shortName } from '../../plan/refs.js';
import type { Engine } from '../../engine/engine.js';
import { withoutQuotes } from '../../sync/checks/describe.js';
import type { EnvironmentResult } from '../../sync/run.js';
import type { Destinations } from './destinations.js';
import { post } from './post.js';
import { projectOn, statusRequest } from './status-request.js';
import type { AnnouncedFailures } from './announced.js';

interface Pushed {
  readonly remote: string;
  readonly commit: string;
  readonly branch: string;
}

export interface StatusContext {
  readonly engine: Engine;
  readonly destinations: Destinations;
  readonly announced: AnnouncedFailures;
}

export function keyOf({ target, name }: EnvironmentResult): string {
  return `${target}/${name}`;
}

/** Shows on the forge that an environment's commits went live, or failed. The same failure is shown once. */
export async function tellForges(
  result: EnvironmentResult,
  context: StatusContext,
  signal: AbortSignal,
): Promise<void> {
  const { remote, commit, branch, action } = result;
  if (remote === undefined || commit === null) return;
  const { engine, destinations, announced } = context;
  const key = keyOf(result);
  const [failedCommit, failedCode] = announced.read().get(key) ?? [];
  const isLive = action !== 'failed';
  if (action === 'failed' && failedCommit === commit && failedCode === result.code) return;
  // A fault that was not the commit's own can end without a new generation.
  if (action === 'removed' || (action === 'unchanged' && failedCommit !== commit)) return announced.update([[key, []]]);

  const status = {
    isLive,
    context: `gitroots/${destinations.name}/${key}`,
    description: isLive ? `Live in ${result.name}` : `Not live: ${reasonOf(result)}`,
  };
  for (const pushed of [{ remote, commit, branch }, ...(action === 'updated' ? movedLayers(engine, result) : [])]) {
    for (const forge of destinations.forges) {
      const project = projectOn(forge, pushed.remote);
      if (project === undefined) continue;
      await post(statusRequest(forge, project, { ...pushed, ...status }), signal).catch((error: unknown) => {
        throw new Error(`${project.join('/')} on ${forge.url}: ${messageOf(error)}`);
      });
      break;
    }
    announced.update([[key, isLive ? [] : [commit, result.code ?? '']]]);
  }
}

/** Without the environment and the commit in front: a status has little room, and shows both anyway. */
function reasonOf(result: EnvironmentResult): string {
  return withoutQuotes(result)
    .replace(`${keyOf(result)}: `, '')
    .replace(/^[0-9a-f]+ is not live: /, '');
}

/** The other sources and modules whose branch has moved since the generation before: somebody pushed to those. */
function movedLayers(engine: Engine, { name, target, generation }: EnvironmentResult): Pushed[] {
  const history = engine.history(name, target);
  const at = history.findIndex((entry) => entry.generation === generation);
  const [now, before] = at < 0 ? [] : history.slice(at);
  return (now?.layers ?? []).slice(1).flatMap(({ remote, ref, commit }) => {
    if (remote === undefined || commit === undefined || !ref?.startsWith('refs/heads/')) return [];
    const earlier = before?.layers.find((layer) => layer.remote === remote && layer.ref === ref);
    return earlier && earlier.commit !== commit ? [{ remote, commit, branch: shortName(ref) }] : [];
  });
}
