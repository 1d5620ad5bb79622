import { collectContent } from '../../store/garbage.js';
import { dropSpares } from '../../store/spares.js';
import type { Order } from '../orders.js';
import type { RunState } from '../run-state.js';
import { deploy } from './deploy.js';

/** After this many, the disk is full whatever we do. */
const mostFailures = 3;

/** A branch that is too large for the disk gives back what it took, and those that it crowded out get another turn. */
export async function reclaimAndRetry(run: RunState, orders: readonly Order[]): Promise<void> {
  const starved = ({ name }: Order): boolean => run.report.results.get(name)?.code === 'disk_full';
  const again = orders.filter(starved);
  if (again.length === 0) return;
  await reclaim(run);
  let failures = 0;
  for (const order of again) {
    await deploy(run, [order]);
    if (!starved(order)) continue;
    await reclaim(run);
    if (++failures === mostFailures) return;
  }
}

async function reclaim({ target: { store }, report, supply }: RunState): Promise<void> {
  await report.attempt('prune', async () => {
    await dropSpares(store, new Set());
    await collectContent(store);
  });
  supply.forget();
}
