import { toProblem } from '../system/errors.js';
import type { Order } from './orders.js';
import { newRunState, type RunState } from './run-state.js';
import { deploy, tell, type Claims } from './steps/deploy.js';
import { fetchSources } from './steps/fetch.js';
import { flushCaches } from './steps/notify.js';
import { makePlan } from './steps/plan.js';

/**
 * While long `work` goes on, pushes that arrive are fetched and switched beside it. Their own run follows as usual,
 * finds them live, and does the rest: the config file, a restart, pruning.
 */
export async function withPushesAhead<T>(
  run: RunState,
  orders: readonly Order[],
  work: (claims: Claims) => Promise<T>,
): Promise<T> {
  const claims: Claims = { busy: new Set(), taken: new Set() };
  let open = true;
  let ahead = Promise.resolve();
  let queued = false;
  const onHint = (): void => {
    if (queued) return;
    queued = true;
    ahead = ahead.then(async () => {
      queued = false;
      if (open) await goAhead(run, claims).catch((error: unknown) => run.report.fail(toProblem(error)));
    });
  };
  run.queue.on('hint', onHint);
  onHint();
  try {
    return await work(claims);
  } finally {
    open = false;
    run.queue.off('hint', onHint);
    await ahead;
    for (const order of orders) {
      const told = run.report.results.has(order.name);
      if (!told && claims.taken.has(order.name) && run.ledger().live.has(order.name)) tell(run, order, 'unchanged');
    }
  }
}

async function goAhead(outer: RunState, claims: Claims): Promise<void> {
  const request = outer.queue.withPushes();
  // After a reload, a push waits for the new config, which may have checks that the old one lacks.
  if (request === undefined || !outer.isCurrent(outer.target)) return;
  const run = newRunState(outer, outer.target, request, [...request.pushes.values()], outer);
  request.pushes.clear();
  const sources = await fetchSources(run);
  // Whatever goes wrong here goes wrong again in the push's own run, which reports it.
  const plan = await makePlan(run, sources, { pushedOnly: true });
  const orders = plan.orders.filter(({ name }) => !claims.busy.has(name));
  const claimed = orders.filter(({ name }) => !claims.taken.has(name));
  for (const { name } of claimed) claims.taken.add(name);
  await deploy(run, orders);
  request.early.push(...run.report.results.values());
  // Not one that an earlier push has taken: the outer run's commit would be a step back.
  for (const { name } of claimed) if (run.report.results.get(name)?.action === 'failed') claims.taken.delete(name);
  for (const warning of run.report.warnings.values()) outer.report.warn(warning);
  outer.suspicious ||= run.suspicious;
  // If this fails, it stays owed.
  await flushCaches(outer).catch(() => {});
}
