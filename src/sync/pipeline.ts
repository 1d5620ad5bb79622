import { freezesOf, readSnapshot } from '../store/index.js';
import type { Context, JobContext } from './context.js';
import { claim } from './current.js';
import { rehearse } from './manifest.js';
import type { Telling } from './telling.js';
import { after } from './steps/after.js';
import { check } from './steps/check.js';
import { configure } from './steps/configure.js';
import { fetch, withLatestRefs } from './steps/fetch.js';
import { gate } from './steps/gate.js';
import { plan } from './steps/plan.js';
import { describeRemovals, markLeaving, prune } from './steps/prune.js';
import { resolve } from './steps/resolve.js';
import { restart } from './steps/restart.js';
import { review } from './steps/review.js';
import { stage } from './steps/stage.js';
import { switchLive } from './steps/switch.js';
import type { Held, Job, Outcome, Plan, Scope } from './values.js';

/** First, once for a run. */
export async function findJobs(scope: Scope, context: Context): Promise<Plan> {
  const sources = await fetch(scope, context);
  return context.watch({ step: 'plan', waitingFor: 'the plan' }, () => {
    const snapshot = readSnapshot(context.target.store);
    return plan(context.target, scope, withLatestRefs(sources, context), snapshot, freezesOf(context.target.store));
  });
}

/** Then each job by itself. If a step throws, the environment stays as it is. */
export async function deploy(job: Job, context: JobContext): Promise<Outcome | Held> {
  const candidate = await resolve(job, context);
  context.onResolved(candidate.layers);
  if (candidate.fingerprint === job.live?.fingerprint && job.reason !== 'repair')
    return { action: 'unchanged', live: job.live };
  const verdict = await gate(candidate, context);
  if (verdict !== 'pass') return { action: 'held', ...verdict };
  if (context.cause.isDryRun) return rehearse(candidate, context);
  const builtByAnother = await claim(candidate, context);
  if (builtByAnother) return { action: 'unchanged', live: builtByAnother };
  const staged = await stage(candidate, context);
  try {
    await check(candidate, staged, context);
    return await switchLive(candidate, staged, context);
  } catch (error) {
    await context.builds.discard(staged);
    throw error;
  }
}

/** Then the master. Each step works from what is on disk, so it also finishes what an earlier run left undone. */
export async function tellMaster(planned: Plan, telling: Telling, context: Context): Promise<void> {
  const { attempt, notify } = telling;
  await attempt(() => markLeaving(planned.removals, context));
  // Where no file lists the environments, one flush or restart serves for their removal too.
  if (context.target.configFile === undefined) await attempt(() => prune(undefined, context));
  await notify();
  await telling.inMastersTurn(async (mayBeFirst) => {
    const { dropped = [] } = await attempt(() => configure(planned, mayBeFirst, context), 'configure');
    const { errors = [] } = await attempt(() => restart(context));
    if (dropped.length > 0 && errors.length === 0) await attempt(() => prune(dropped, context)).then(notify);
  });
  await attempt(() => describeRemovals(planned.removals, context));
  await attempt(() => after(telling.own(), context));
}

/** Last, so that no switch, flush or restart waits for a check that only warns. */
export async function lookBack(environments: Iterable<string>, telling: Telling, context: Context): Promise<void> {
  await telling.attempt(() => review(environments, context));
}
