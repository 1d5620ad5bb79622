import { commitPage, findProject, ownStatusPrefix } from '../../plan/forges.js';
import type { LayerInfo } from '../../plan/layer.js';
import { shortName } from '../../plan/refs.js';
import { childOf, endsWithin } from '../../system/abort.js';
import { Failure, messageOf } from '../../system/errors.js';
import type { Context } from '../context.js';
import { listsOf, type Project } from './api.js';
import { readers, type Check } from './forges.js';

/** What is known of one commit's CI. */
export interface Answer {
  readonly state: 'passed' | 'failed' | 'pending' | 'missing' | 'unknown';
  /** A sentence that says so. */
  readonly reason: string;
  readonly url: string;
}

/** A run tells the master of its other environments once all its jobs have ended, so it waits no longer than this. */
const patienceMs = 2000;
const mostNames = 3;

/** Whatever keeps the forge from answering gives `unknown`. */
export async function askForge(layer: LayerInfo, context: Context): Promise<Answer> {
  const { commit = '', ref } = layer;
  const project = projectOf(layer, context);
  const { forge } = project;
  const subject = `${commit.slice(0, 12)} in ${layer.name}`;
  const page = commitPage(forge, project.path, commit);
  // A person wants the verdict, and a daemon's second look at a held environment has a run of its own.
  const isPatient = context.cause.isManual || context.cause.triggers.every((trigger) => trigger === 'retry');
  const request = childOf(context.signal);
  try {
    const checks = await context.watch({ step: 'ci', waitingFor: forge.url }, async () => {
      const reading = readers[forge.forge](listsOf(project, request.signal), commit, ref && shortName(ref));
      if (isPatient || (await endsWithin(patienceMs, reading))) return reading;
      throw new Error('it has not answered yet');
    });
    return sumUp(checks, subject, page);
  } catch (error) {
    context.signal.throwIfAborted();
    const why = messageOf(error).replace(/\.$/, '');
    return { state: 'unknown', reason: `Cannot ask ${forge.url} about the CI of ${subject}: ${why}.`, url: page };
  } finally {
    request.abort();
  }
}

function projectOf({ remote = '' }: LayerInfo, { target }: Context): Project {
  const project = findProject(target.forges, remote);
  if (project) return project;
  throw new Failure('config_invalid', `wait_for_ci needs an entry in report.commit_status for ${remote}.`);
}

function sumUp(all: readonly Check[], subject: string, page: string): Answer {
  const checks = all.filter(({ name }) => !name.startsWith(ownStatusPrefix));
  const verbs = { failed: 'has failed', pending: 'has not finished', passed: 'has passed' };
  for (const state of ['failed', 'pending', 'passed'] as const) {
    const some = checks.filter((check) => check.state === state);
    if (some.length === 0) continue;
    const names = some.slice(0, mostNames).map(({ name }) => name.replace(/\p{Cc}/gu, ' ').slice(0, 100));
    const more = some.length > mostNames ? ` and ${some.length - mostNames} more` : '';
    const reason = `The CI of ${subject} ${verbs[state]}: ${names.join(', ')}${more}.`;
    return { state, reason, url: webLink(some[0]?.url, page) ?? page };
  }
  return { state: 'missing', reason: `No CI has run for ${subject}.`, url: page };
}

/** Whoever sets a status chooses its link, and Gitea's own are relative. */
function webLink(link: Check['url'], base: string): string | undefined {
  const url = link && URL.canParse(link, base) ? new URL(link, base) : undefined;
  return url && /^https?:$/.test(url.protocol) && url.href.length <= 2000 ? url.href : undefined;
}
