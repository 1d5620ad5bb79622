import { directoryOf } from '../plan/naming.js';
import type { Generation } from '../store/generation.js';
import { linkPath } from '../store/generations.js';
import { lastLive } from '../store/last-live.js';
import { repairOrder } from './orders.js';
import type { RunState } from './run-state.js';
import { deploy } from './steps/deploy.js';
import { lostEnvironments } from './told.js';

/** Reports each environment whose link or generation is gone, and gives what was live in it, where that is known. */
export function findLost({ target, report, ledger }: RunState): Map<string, Generation | undefined> {
  const { told, live, occupants } = ledger();
  const lost = new Map<string, Generation | undefined>();
  for (const [environment, id] of lostEnvironments(told, live)) {
    const kind = occupants.has(directoryOf(environment)) ? 'modified' : 'missing';
    const path = linkPath(target.store, environment);
    if (!report.drift.some((drift) => drift.path === path))
      report.drift.push({ target: target.name, environment, path, kind, repaired: false });
    lost.set(environment, lastLive(target.store, environment, id));
  }
  return lost;
}

/** Whatever a run is for, what was live comes back first: the branch's tip may not pass its checks. */
export async function restoreLost(run: RunState): Promise<void> {
  if (run.dryRun) return;
  const orders = [...findLost(run).values()].flatMap((generation) => (generation ? repairOrder(run, generation) : []));
  if (orders.length === 0) return;
  await deploy(run, orders);
  run.request.early.push(...run.report.results.values());
}
