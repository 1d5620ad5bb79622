import type { LayerInfo } from '../plan/layer.js';
import { linkOf, liveIn, occupantOf, reclaim, type Generation } from '../store/index.js';
import { toProblem } from '../system/errors.js';
import type { Context, JobContext } from './context.js';
import type { Contexts, Services } from './contexts.js';
import { requireCurrent } from './current.js';
import { isUpToDate } from './fingerprint.js';
import { isFull } from './hints.js';
import type { Turn } from './job-list.js';
import { behindPin, findMoves, sourcesOf } from './moves.js';
import { deploy, findJobs } from './pipeline.js';
import type { Report } from './report.js';
import { reviewModules } from './steps/review-modules.js';
import type { Telling } from './telling.js';
import { Outdated, type Held, type Job, type Outcome, type Result } from './values.js';

const mostPlans = 10;
/** After this many, the disk is full whatever we do. */
const mostDiskFailures = 3;

/** Takes one run's jobs through the pipeline, and plans again for those that the world has overtaken. */
export class Deployer {
  /** What it has made live. */
  readonly switched: Generation[] = [];
  private readonly crowdedOut: (readonly [Job, Context])[] = [];
  private readonly building = new Set<Job>();
  private total = 0;
  private done = 0;

  constructor(
    private readonly services: Services,
    private readonly contexts: Contexts,
    private readonly report: Report,
    private readonly telling: Telling,
  ) {}

  /** It never rejects. */
  async deployAll(jobs: readonly Job[], context: Context, plans = 1): Promise<void> {
    this.total += jobs.length;
    // A repair goes before the other job of its environment.
    const last = new Map<string, Promise<boolean>>();
    const started = jobs.map((job) => {
      const before = last.get(job.name);
      const isOutdated = before ? before.then(() => this.deployOne(job, context)) : this.deployOne(job, context);
      last.set(job.name, isOutdated);
      return { job, isOutdated };
    });
    // Each protected environment gets its new plan at once. The others share one.
    const isUrgent = ({ job }: { job: Job }): boolean => job.isProtected || job.reason === 'pin';
    const groups = [...started.filter(isUrgent).map((one) => [one]), started.filter((one) => !isUrgent(one))];
    const finish = async (group: typeof started): Promise<void> => {
      const again: Job[] = [];
      for (const { job, isOutdated } of group) if (await isOutdated) again.push(job);
      if (again.length > 0) await this.planAgain(again, plans);
    };
    await Promise.all(
      groups.map((group) => finish(group).catch((error: unknown) => this.report.fail(toProblem(error)))),
    );
  }

  /** A branch that is too large for the disk gives back what it took, and those that it crowded out get another turn. */
  async retryCrowdedOut(): Promise<void> {
    const again = this.crowdedOut.splice(0);
    const makeRoom = async ({ target, signal }: Context): Promise<void> => {
      await this.contexts.endBuilds();
      await reclaim(target.store, signal).catch((error: unknown) => this.report.fail(toProblem(error)));
    };
    if (again[0]) await makeRoom(again[0][1]);
    for (const [job, context] of again) {
      const failures = this.crowdedOut.length;
      if (failures === mostDiskFailures) return;
      await this.deployAll([job], context);
      if (this.crowdedOut.length > failures) await makeRoom(context);
    }
  }

  private async planAgain(jobs: readonly Job[], plans: number): Promise<void> {
    if (plans === mostPlans) {
      const message = 'It kept changing while it was being built. The next run deploys it.';
      const results = jobs.map((job) => resultOf(job, 'held', { code: 'superseded', message }));
      return this.report.add({ results });
    }
    const context = this.contexts.open();
    const following = jobs.filter(({ reason }) => reason !== 'repair');
    const refs = following.flatMap(({ reason, layers, live }) =>
      reason === 'pin' ? [] : [...layers, ...(live?.layers ?? [])].filter(({ kind }) => kind === 'source'),
    );
    const scope = {
      hints: context.cause.hints,
      only: new Set(following.map(({ name }) => name)),
      repair: jobs.flatMap(({ repairs }) => repairs ?? []),
      fetch: refs.length > 0 ? refs : ('none' as const),
      isUrgent: jobs.every(({ isProtected }) => isProtected),
    };
    await this.deployAll((await findJobs(scope, context)).jobs, context, plans + 1);
  }

  /** Gives whether the job has to be planned again. */
  private async deployOne(job: Job, context: Context): Promise<boolean> {
    const { report, services } = this;
    this.building.add(job);
    let resolved: readonly LayerInfo[] | undefined;
    try {
      // Most jobs of a resync end here, and a place in the job list would cost far more than this look.
      const outcome: Outcome | Held = isUpToDate(job, context.target)
        ? { action: 'unchanged', live: job.live }
        : await services.jobs.run(job, context.signal, (turn) =>
            deployInTurn(job, { ...this.contextOf(job, turn, context), onResolved: (layers) => (resolved = layers) }),
          );
      if (outcome.action === 'held') {
        return await this.hold(job, outcome, context);
      }
      report.add({ results: [{ ...describe(job, outcome), ...(job.unpinned && (await behindPin(job, context))) }] });
      if (outcome.switchedAt === undefined || outcome.live === undefined) return false;
      this.switched.push(outcome.live);
      await this.telling.follow(job);
      await reviewModules(job, outcome.live, context);
      return outcome.isBehind ?? false;
    } catch (error) {
      if (context.signal.aborted) return false;
      if (error instanceof Outdated) {
        if (job.repairs && isReplaced(job, context)) report.markRepaired(job.name);
        return true;
      }
      const problem = toProblem(error);
      const live = job.live?.layers ?? [];
      const [before, after] = resolved ? [live, resolved] : [sourcesOf(live), sourcesOf(job.layers)];
      const moved = job.problem ? [] : await findMoves(context, before, after);
      report.add({ results: [resultOf(job, 'failed', { ...problem, commit: job.layers[0]?.commit ?? null, moved })] });
      if (problem.code === 'disk_full') this.crowdedOut.push([job, context]);
      return false;
    } finally {
      this.building.delete(job);
      context.progress('build', ++this.done, this.total);
    }
  }

  /** Gives whether the job has to be planned again. */
  private async hold(job: Job, held: Held, context: Context): Promise<boolean> {
    let { live } = job;
    if (held.instead) {
      this.total++;
      if (await this.deployOne({ ...job, layers: held.instead, tips: job.layers }, context)) return true;
      live = liveIn(context.target.store, job.name);
    }
    this.report.add({ results: [await describeHold({ ...job, live }, held, context)] });
    return false;
  }

  private contextOf(job: Job, turn: Turn, context: Context): Omit<JobContext, 'onResolved'> {
    const { hints, triggers } = context.cause;
    const isUrgent = job.isProtected || job.reason === 'pin';
    const isPush = !hints.some(isFull) && triggers.every((trigger) => trigger === 'webhook' || trigger === 'fleet');
    const leave = (): void => {
      this.building.delete(job);
      turn.leave();
    };
    const catchUp = (remote: string): void => this.services.request({ trigger: 'retry', remotes: [remote] });
    return {
      ...context,
      turn: { ...turn, leave },
      signal: turn.signal,
      session: isUrgent ? context.session.urgent() : context.session,
      watch: (doing, work) => context.watch({ environment: job.name, ...doing }, work),
      moreIsComing: isUrgent ? undefined : () => this.building.size > 0,
      catchUp: job.isProtected && isPush ? catchUp : undefined,
    };
  }
}

async function deployInTurn(job: Job, context: JobContext): Promise<Outcome | Held> {
  await context.watch({ step: 'queue', isQueued: true, waitingFor: 'other environments' }, () => context.turn.enter());
  try {
    const outcome = await deploy(job, context);
    if (outcome.action === 'held') requireCurrent(job, job.layers, context);
    return outcome;
  } catch (error) {
    // The failure of what has been replaced is no news.
    context.signal.throwIfAborted();
    if (!(error instanceof Outdated)) requireCurrent(job, job.layers, context);
    throw error;
  }
}

function isReplaced(job: Job, { target }: Context): boolean {
  return linkOf(occupantOf(target.store, job.name)) !== job.link;
}

function describe(job: Job, { action, live, commit, moved = live?.moved, switchedAt }: Outcome): Result {
  const details = { commit: commit ?? live?.commit ?? null, generation: live?.id ?? null };
  if (action !== 'unchanged' || job.reason !== 'pin')
    return resultOf(job, action, {
      ...details,
      ...(switchedAt && { live_at: switchedAt }),
      ...(action !== 'unchanged' && { moved }),
      ...(switchedAt && job.reason === 'pin' && moved?.length && { rolled_back: true }),
    });
  const message = `It is pinned. Run "gitroots unpin ${job.name}" to follow its branch again.`;
  return resultOf(job, 'held', { ...details, code: 'pinned', message });
}

async function describeHold(job: Job, { code, message, url, retryAt }: Held, context: Context): Promise<Result> {
  const moved = job.live && (await findMoves(context, sourcesOf(job.live.layers), sourcesOf(job.layers)));
  return resultOf(job, 'held', { code, message, url, retry_at: retryAt, waiting: job.layers[0]?.commit, moved });
}

function resultOf({ name, branch, layers, live }: Job, action: Result['action'], details: Partial<Result>): Result {
  const remote = (layers[0] ?? live?.layers[0])?.remote;
  return { name, branch, action, commit: live?.commit ?? null, generation: live?.id ?? null, remote, ...details };
}
