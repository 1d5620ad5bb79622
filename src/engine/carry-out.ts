import { UsageError, toProblem } from '../system/errors.js';
import { noteRest } from '../sync/at-rest.js';
import type { Request } from './queue.js';
import { toRun } from './results.js';
import { logRun } from './run-log.js';
import { newRunState, type RunState, type Services } from '../sync/run-state.js';
import type { Run } from '../sync/run.js';
import { prepareStateDir } from './state-dir.js';
import { expire, prepareSpares } from '../sync/steps/expire.js';
import type { Target } from '../sync/target.js';
import { perform } from '../sync/tasks.js';

/** Takes one request to its result, and gives the time at which there is more to do. It never rejects. */
export async function carryOut(
  services: Services,
  target: Target,
  request: Request,
  publish: (run: Run, isNews: boolean) => void,
): Promise<number> {
  const run = newRunState(services, target, request, [...request.hints.values()]);
  const trouble = (error: unknown): void => {
    if (!run.stopping.aborted) services.events.emit('trouble', error);
  };
  const finish = (): void => {
    const result = toRun(request, run.report, run.full);
    const isNews = !request.refusal && (result.dry_run || isWorthTelling(run, result));
    try {
      if (isNews && !run.dryRun) logRun(target.store, result, coverageOf(run));
    } catch (error) {
      trouble(error);
    }
    publish(result, isNews);
  };

  let mayClean = !run.dryRun;
  try {
    run.stopping.throwIfAborted();
    prepareStateDir(services.config);
    await perform(run);
  } catch (error) {
    if (error instanceof UsageError && request.task) request.refusal = error;
    run.report.fail(toProblem(error));
    mayClean &&= toProblem(error).code === 'disk_full' && run.isLocked();
  }
  // Whoever waits for a push need not wait for the housekeeping.
  const waits = run.full || request.task?.type === 'tidy';
  if (!waits) finish();
  if (mayClean) await keepHouse(run).catch(trouble);
  if (waits) finish();
  run.unlock();
  return run.wakeAt;
}

async function keepHouse(run: RunState): Promise<void> {
  const { task, triggers } = run.request;
  if (run.atRest || (task?.type === 'verify' && run.switched.length === 0)) return;
  await expire(run);
  // A spare is of no use to a process that ends after this run, or on a disk that is short of room.
  const isShort = [...run.report.results.values()].some(({ code }) => code === 'disk_full');
  if (!triggers.has('cli') && !isShort) await prepareSpares(run);
  noteRest(run);
}

/** A sweep or a timer that found nothing to do leaves no trace. */
function isWorthTelling({ request, hints }: RunState, run: Run): boolean {
  if ((request.task && 'environment' in request.task) || hints.some(({ trigger }) => trigger !== 'retry')) return true;
  return [run.environments, run.restarted, run.flushed, run.errors, run.drift].some(({ length }) => length > 0);
}

function coverageOf({ session, sawAll, request }: RunState) {
  const fetched = session
    .opened()
    .flatMap((repository) => (repository.fetched() === 'nothing' ? [] : repository.remote));
  return { sawAll, fetched, isRollback: request.task?.type === 'rollback' };
}
