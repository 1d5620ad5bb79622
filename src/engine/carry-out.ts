import { cleanUp } from '../store/index.js';
import type { Cause } from '../sync/context.js';
import type { Services } from '../sync/contexts.js';
import { isFull, isUrgent } from '../sync/hints.js';
import { Report } from '../sync/report.js';
import type { Run } from '../sync/run.js';
import { Runner } from '../sync/runner.js';
import { protectedGenerations } from '../sync/target.js';
import { UsageError, toProblem } from '../system/errors.js';
import { carryPins } from './carry-pins.js';
import { judgeDrift } from './drift.js';
import { adoptPin, rollback, unpin, type OnPin } from './pins.js';
import type { Request } from './queue.js';
import { rescueEdits } from './rescue.js';
import { toRun } from './results.js';
import { logRun, readSummary, type Summary } from './run-log.js';
import { prepareStateDir } from './state-dir.js';
import { verify } from './verify.js';

/** How a run speaks to the engine. */
export interface Outlets {
  readonly target: string;
  publish(run: Run, isNews: boolean): void;
  readonly onPin: OnPin;
  /** There is more to do at this time. */
  wake(this: void, at: number): void;
  /** Whether a later run is under way. That one prepares for the next push. */
  isBusy(this: void): boolean;
  trouble(this: void, error: unknown): void;
}

/** Takes one request to its result. It never rejects. */
export async function carryOut(request: Request, services: Services, outlets: Outlets): Promise<void> {
  const cause = causeOf(request);
  const report = new Report(outlets.target, outlets.wake);
  const runner = new Runner(services, cause, report);
  const { config, target } = services.current();
  let mayClean = !cause.isDryRun;
  let seen;
  try {
    services.stopping.throwIfAborted();
    prepareStateDir(config);
    seen = target && readSummary(target.store);
    if (cause.task !== 'verify' && cause.task !== 'tidy') await carryPins(config, runner.context());
    await perform(request, runner, outlets.onPin);
  } catch (error) {
    if (error instanceof UsageError && request.task) request.refusal = error;
    report.fail(toProblem(error));
    mayClean &&= toProblem(error).code === 'disk_full';
  }
  judgeDrift(report);
  services.planned();
  await runner.contexts.endBuilds();

  const clean = (): Promise<void> | false => mayClean && cleanUpAfter(runner, outlets).catch(outlets.trouble);
  // Whoever waits for a push or a rollback need not wait for the clean-up. A command would end before it.
  const cleansFirst = cause.hints.some(isFull) || (cause.triggers.includes('cli') && cause.task !== 'rollback');
  if (cleansFirst) await clean();
  const run = toRun(request, report);
  const isNews = !request.refusal && (run.dry_run || isWorthTelling(request, run, seen));
  if (isNews && !run.dry_run && target) {
    const { sawAll, telling, contexts } = runner;
    const coverage = { seen, sawAll, fetched: contexts.asked(), toldMaster: telling.hasHadTurn, task: cause.task };
    await logRun(target.store, run, coverage).catch(outlets.trouble);
  }
  outlets.publish(run, isNews);
  if (!cleansFirst) await clean();
}

function causeOf(request: Request): Cause {
  const [triggers, hints] = [[...request.triggers], [...request.hints.values()]];
  // A rollback for failing nodes is as urgent as an operator's.
  const isManual = triggers.includes('cli') || triggers.includes('api') || triggers.includes('nodes');
  const isDryRun = hints.some(({ dryRun }) => dryRun);
  const { id, task } = request;
  const actor = task && 'by' in task ? task.by?.name : undefined;
  return { id, triggers, hints, task: task?.type, actor, isManual, isDryRun };
}

async function perform({ task }: Request, runner: Runner, onPin: OnPin): Promise<void> {
  const { hints } = runner.cause;
  switch (task?.type) {
    case undefined: {
      const live = protectedGenerations(runner.context().target);
      await runner.sync({ hints, isUrgent: hints.every((hint) => isUrgent(hint, live)) });
      break;
    }
    case 'rollback':
      await rollback(runner, task, onPin);
      break;
    case 'unpin':
      await unpin(runner, task.environment, onPin);
      break;
    case 'adopt-pin':
      await adoptPin(runner, task.environment, task.pin);
      break;
    case 'verify':
      await verify(runner, task);
      break;
    case 'tidy':
      return;
  }
  const needsSweep = await runner.report.time('verify', async () => {
    const looksEdited = await runner.contexts.looksEdited();
    await runner.contexts.endBuilds();
    return (await rescueEdits(runner)) || looksEdited;
  });
  if (needsSweep && task?.type !== 'verify') await verify(runner, { depth: 'stat', repair: true });
}

async function cleanUpAfter(runner: Runner, { wake, isBusy }: Outlets): Promise<void> {
  const { cause, report, deployer } = runner;
  const { target, signal } = runner.context();
  if (cause.task === 'verify' && deployer.switched.length === 0) return;
  const isResync = cause.hints.some(isFull);
  // A spare tree is of no use to a process that ends after this run, or on a disk that is short of room.
  const isShort = [...report.results.values()].some(({ code }) => code === 'disk_full');
  const next = { pushed: isResync ? [] : deployer.switched, isBusy };
  const dueAt = await cleanUp(target.store, {
    signal,
    keep: target.config.keep,
    grace: target.config.grace,
    collect: cause.task === 'tidy' ? 'always' : isResync ? 'if-needed' : 'never',
    ...(!cause.triggers.includes('cli') && !isShort && { next }),
  });
  wake(dueAt);
}

/** A sweep or a timer that found nothing new leaves no trace. */
function isWorthTelling({ task, hints }: Request, run: Run, seen: Summary | undefined): boolean {
  if ((task && 'environment' in task) || [...hints.values()].some(({ trigger }) => trigger !== 'retry')) return true;
  const news = run.environments.filter(
    ({ action, message }) => action !== 'held' || !seen?.troubled.some((known) => known.message === message),
  );
  return [news, run.restarted, run.flushed, run.errors, run.drift].some(({ length }) => length > 0);
}
