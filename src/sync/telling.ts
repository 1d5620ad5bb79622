import { lockFile, readMasterState } from '../store/index.js';
import { childOf } from '../system/abort.js';
import { toProblem } from '../system/errors.js';
import { takeLock, tryLock, type Unlock } from '../system/lock.js';
import type { Context } from './context.js';
import type { JobList } from './job-list.js';
import type { Report } from './report.js';
import { after } from './steps/after.js';
import { notify } from './steps/notify.js';
import { restart } from './steps/restart.js';
import type { Job, Notes, Plan } from './values.js';

/** Other environments share one cache flush in this time. */
const flushEveryMs = 1000;
/** A protected environment waits this long to share a restart with the rest of its run. */
const shareMs = 2000;
/** Where nobody waits for the run, it waits this long for another run's restart, and then leaves the rest to a retry. */
const turnMs = 2000;

/** Decides when one run tells the master of its changes, and how long it waits to. */
export class Telling {
  /** Whether the config file and the restart were seen to. */
  hasHadTurn = false;
  plan: Plan | undefined;
  private flushHasFailed = false;
  private flushIsQueued = false;
  private readonly timers = new Set<NodeJS.Timeout>();
  private readonly early: Promise<unknown>[] = [];

  constructor(
    private readonly report: Report,
    private readonly jobs: JobList,
    private readonly context: () => Context,
  ) {}

  /** Runs a step that later ones need not wait for, and adds what it says to the run. */
  readonly attempt = async <T extends Notes>(
    step: () => T | Promise<T>,
    name?: string,
  ): Promise<Partial<T> & Notes> => {
    try {
      const notes = await (name ? this.report.time(name, step) : step());
      this.report.add(notes);
      return notes;
    } catch (error) {
      const notes: Notes = { errors: [toProblem(error)] };
      this.report.add(notes);
      return notes as Partial<T> & Notes;
    }
  };

  /** A rollback flushes only its own. */
  readonly notify = (): Promise<void> => this.flush(this.context().cause.task === 'rollback' ? this.own() : undefined);

  /** The environments that a narrow run answers for. A resync or a retry answers for all. */
  own(): ReadonlySet<string> | undefined {
    const isForAll = this.plan?.isWide || this.context().cause.triggers.includes('retry');
    return isForAll ? undefined : new Set(this.report.results.keys());
  }

  /** After a switch. The master hears of it soon, however long the rest of the run takes. */
  async follow(job: Job): Promise<void> {
    const only = new Set([job.name]);
    if (job.live && (job.isProtected || job.reason === 'pin')) {
      this.later(shareMs, async () => {
        const context = this.context();
        if (readMasterState(context.target.store).restart?.forCode)
          await this.takeTurn('needed', () => this.attempt(() => restart(context)));
        await this.attempt(() => after(only, context));
      });
      await this.flush(only);
    } else if (job.live && !this.flushIsQueued) {
      this.flushIsQueued = true;
      this.later(flushEveryMs, () => this.flush(undefined).finally(() => (this.flushIsQueued = false)));
    }
  }

  /** One run at a time writes the config file and restarts the master. A run that has no need to never waits for it. */
  async inMastersTurn(work: (mayBeFirst: boolean) => Promise<void>): Promise<void> {
    const { target, cause } = this.context();
    const { restart: pending, configFile: lastFile } = readMasterState(target.store);
    const results = [...this.report.results.values()];
    const changesList = results.some(({ action }) => action === 'created') || Boolean(this.plan?.removals.length);
    const isNeeded =
      this.own() === undefined ||
      cause.task === 'verify' ||
      (target.configFile !== undefined && changesList) ||
      (pending?.forCode === true && results.length > 0);
    // The first config file waits for a sync, so that it does not list a lone environment.
    const mayBeFirst = !cause.task && (this.plan?.isWide === true || this.jobs.size === 0);
    if (!(target.configFile ?? lastFile ?? pending)) this.hasHadTurn = true;
    else if (isNeeded || (cause.task !== 'rollback' && this.jobs.size === 0))
      this.hasHadTurn = await this.takeTurn(isNeeded ? 'needed' : 'if-free', () => work(mayBeFirst));
  }

  /** Waits for what `follow` has started, and starts no more. */
  async end(): Promise<void> {
    for (const timer of this.timers) clearTimeout(timer);
    this.flushIsQueued = false;
    await Promise.all(this.early.splice(0));
  }

  private later(ms: number, work: () => Promise<void>): void {
    this.timers.add(setTimeout(() => this.early.push(this.attempt(() => work().then(() => ({})))), ms));
  }

  /** After one failure, a retry does the rest. */
  private async flush(only: ReadonlySet<string> | undefined): Promise<void> {
    if (this.flushHasFailed) return;
    const { errors } = await this.attempt(() => notify(only, this.context()));
    this.flushHasFailed ||= errors !== undefined;
  }

  private async takeTurn(need: 'needed' | 'if-free', work: () => Promise<unknown>): Promise<boolean> {
    const context = this.context();
    const { cause, target } = context;
    const file = lockFile(target.store, 'master');
    const unlock = await (need === 'needed' ? waitForTurn(file, context) : tryLock(file));
    if (unlock) await work().finally(unlock);
    else {
      const message = 'Another run is restarting the master. The config file and any restart follow when it has ended.';
      const isNews = need === 'needed' && !cause.triggers.includes('retry');
      this.report.add({ wakeAt: Date.now() + 1000, warnings: isNews ? [{ code: 'restart_deferred', message }] : [] });
    }
    return unlock !== undefined;
  }
}

async function waitForTurn(file: string, context: Context): Promise<Unlock | undefined> {
  const { cause, signal } = context;
  const patience = childOf(signal);
  const waits = cause.isManual || cause.triggers.includes('startup');
  const timer = waits ? undefined : setTimeout(() => patience.abort(), turnMs);
  const waiting = { step: 'restart', isQueued: true, waitingFor: "another run's restart of the master" };
  try {
    return await context.watch(waiting, () => takeLock(file, patience.signal));
  } catch (error) {
    if (signal.aborted || !patience.signal.aborted) throw error;
    return undefined;
  } finally {
    clearTimeout(timer);
    patience.abort();
  }
}
