import { join } from 'node:path';
import { saveOutline } from '../config/outline.js';
import type { Config } from '../config/schema.js';
import { UsageError, toProblem } from '../errors.js';
import { checkFormat, formatVersion } from '../store/layout.js';
import { withStoreLock } from '../store/store.js';
import { makeFolder, writeAtomically } from '../system/files.js';
import type { Request } from './queue.js';
import { toRun } from './results.js';
import { logRun } from './run-log.js';
import { newRunState, type RunState, type Services } from './run-state.js';
import type { Run } from './run.js';
import { expire, prepareSpares } from './steps/expire.js';
import type { Target } from './target.js';
import { perform } from './tasks.js';

/** Takes one request from the lock to its result, and gives the time at which there is more to do. It never rejects. */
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
  let finished = false;
  const finish = (): void => {
    finished = true;
    const result = toRun(request, run.report, run.full);
    const isNews = !request.refusal && (result.dry_run || isWorthTelling(run, result));
    try {
      if (isNews && !run.dryRun) logRun(target.store, result, { sawAll: run.sawAll, fetched: fetchedRemotes(run) });
    } catch (error) {
      trouble(error);
    }
    publish(result, isNews);
  };
  const fail = (error: unknown): void => {
    if (error instanceof UsageError && request.task) request.refusal = error;
    run.report.fail(toProblem(error));
  };
  const work = async (): Promise<void> => {
    const completed = await perform(run).then(() => true, fail);
    // Whoever waits for a push need not wait for the housekeeping.
    if (!run.full && request.task?.type !== 'tidy') finish();
    if (completed && !run.dryRun && request.task?.type !== 'verify') await expire(run).catch(trouble);
    // A spare is of no use to a process that ends after this run.
    const idle = request.task?.type === 'verify' && run.switched.length === 0;
    if (completed && !run.dryRun && !idle && !request.triggers.has('cli')) await prepareSpares(run).catch(trouble);
    if (!finished) finish();
  };
  try {
    run.stopping.throwIfAborted();
    prepareStateDir(services.config);
    await (run.dryRun ? work() : withStoreLock(target.store, work, run.stopping));
  } catch (error) {
    fail(error);
    if (!finished) finish();
  }
  return run.wakeAt;
}

const outlined = new WeakSet<Config>();

function prepareStateDir(config: Config): void {
  const exists = checkFormat(config.state_dir);
  if (!exists) {
    makeFolder(config.state_dir, { mode: 0o700 });
    writeAtomically(join(config.state_dir, 'format'), `${formatVersion}\n`);
  }
  if (exists && outlined.has(config)) return;
  try {
    saveOutline(config);
    outlined.add(config);
  } catch {
    // It only makes `status` quicker, and a full disk must not stop a rollback for that.
  }
}

/** A sweep or a timer that found nothing to do leaves no trace. */
function isWorthTelling({ request, hints }: RunState, run: Run): boolean {
  if ((request.task && 'environment' in request.task) || hints.some(({ trigger }) => trigger !== 'retry')) return true;
  return [run.environments, run.restarted, run.flushed, run.errors, run.drift].some(({ length }) => length > 0);
}

function fetchedRemotes({ session }: RunState): string[] {
  return session.opened().flatMap((repository) => (repository.fetched() === 'nothing' ? [] : repository.remote));
}
