import { repeatRest, takeReading } from './at-rest.js';
import { restoreLost } from './lost.js';
import { withPushesAhead } from './overtaking.js';
import type { RunState } from './run-state.js';
import { announce } from './steps/after.js';
import { configure, previewConfig } from './steps/configure.js';
import { deploy } from './steps/deploy.js';
import { fetchSources } from './steps/fetch.js';
import { flushCaches } from './steps/notify.js';
import { makePlan, type Plan } from './steps/plan.js';
import { prune, reportLeaving } from './steps/prune.js';
import { reclaimAndRetry } from './steps/reclaim.js';
import { restartIfOwed } from './steps/restart.js';

/** hint → fetch → plan → stage → validate → switch → configure → notify → prune */
export async function sync(run: RunState, only?: ReadonlySet<string>): Promise<void> {
  const sources = await fetchSources(run);
  // Only now, so that a remote which hangs holds up no rollback.
  await run.lock();
  run.reading = takeReading(run);
  run.atRest = repeatRest(run);
  if (run.atRest) return;
  await restoreLost(run);
  const plan = await run.report.time('plan', () => makePlan(run, sources, { only }));
  const { orders } = plan;
  if (orders.length > 1 && !run.dryRun) await withPushesAhead(run, orders, (claims) => deploy(run, orders, claims));
  else await deploy(run, orders);
  await reclaimAndRetry(run, orders);
  await (run.dryRun ? preview(run, plan) : tellMaster(run, plan));
}

/** Each step here works from what is on disk, so it also finishes what an earlier run left undone. */
export async function tellMaster(run: RunState, plan: Plan): Promise<void> {
  const { report } = run;
  const { told } = run.ledger();
  // Where no file lists the environments, one flush or restart serves for their removal too.
  if (run.target.configFile === undefined) await report.attempt('prune', () => prune(run));
  await report.attempt('notify', () => flushCaches(run));
  const configured = await report.attempt('configure', () => configure(run, plan));
  const restarted = await report.attempt('notify', () => restartIfOwed(run));
  if (configured && restarted && told.leaving.length > 0) {
    await report.attempt('prune', () => prune(run));
    await report.attempt('notify', () => flushCaches(run));
  }
  for (const name of told.leaving) reportLeaving(run, name, 'held');
  await report.attempt('after', () => announce(run));
  run.ledger().save();
}

async function preview(run: RunState, plan: Plan): Promise<void> {
  for (const name of run.ledger().told.leaving) reportLeaving(run, name, 'removed');
  await run.report.attempt('configure', () => previewConfig(run, plan));
}
