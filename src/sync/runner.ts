import { endsWithin } from '../system/abort.js';
import type { Cause, Context } from './context.js';
import { Contexts, type Services } from './contexts.js';
import { Deployer } from './deployer.js';
import { concernsGeneration } from './hints.js';
import { findJobs, lookBack, tellMaster } from './pipeline.js';
import type { Report } from './report.js';
import { previewConfig } from './steps/configure.js';
import { protectedGenerations } from './target.js';
import { Telling } from './telling.js';
import { removalResult } from './unwanted.js';
import type { Plan, Scope } from './values.js';

/** If the fetch takes longer, each protected environment fetches its own refs, and goes ahead. */
const headStartMs = 500;

/** One run of one target. It puts the parts of `pipeline.ts` together. */
export class Runner {
  readonly contexts: Contexts;
  readonly telling: Telling;
  readonly deployer: Deployer;
  /** Whether it has looked at every environment. */
  sawAll = false;
  private latest: Context | undefined;

  constructor(
    private readonly services: Services,
    readonly cause: Cause,
    readonly report: Report,
  ) {
    this.contexts = new Contexts(services, cause, report);
    this.telling = new Telling(report, services.jobs, () => this.context());
    this.deployer = new Deployer(services, this.contexts, report, this.telling);
  }

  /** For the config that is in force. */
  context(): Context {
    if (this.latest === undefined || this.latest.target !== this.services.current().target)
      this.latest = this.contexts.open();
    return this.latest;
  }

  async sync(scope: Scope): Promise<void> {
    const { deployer, report, telling } = this;
    const context = this.context();
    const planning = this.plan(scope, context);
    const ahead = this.giveHeadStart(planning, scope, context);
    try {
      const plan = (telling.plan = await planning);
      this.services.planned();
      this.sawAll ||= plan.isWide;
      report.add(plan.notes);
      await Promise.all([deployer.deployAll(plan.jobs, context), ahead]);
      await deployer.retryCrowdedOut();
      context.signal.throwIfAborted();
      if (this.cause.isDryRun) await this.preview(plan, context);
      // What an older config wanted gone, the new one may want.
      else await tellMaster(context.isCurrent() ? plan : { ...plan, removals: [] }, telling, this.context());
      await lookBack(report.results.keys(), telling, this.context());
    } finally {
      await ahead;
      await telling.end();
    }
  }

  private async plan(scope: Scope, context: Context): Promise<Plan> {
    const plan = await findJobs(scope, context);
    return plan.needsListing ? findJobs({ ...scope, fetch: 'all' }, context) : plan;
  }

  /** It never rejects: whatever goes wrong here goes wrong again in the run's own plan. */
  private async giveHeadStart(
    planning: Promise<Plan>,
    { hints, only, isUrgent }: Scope,
    context: Context,
  ): Promise<void> {
    if (only || this.cause.isDryRun || (await endsWithin(headStartMs, planning))) return;
    const asked = protectedGenerations(context.target).filter((live) =>
      hints.some((hint) => concernsGeneration(hint, live)),
    );
    // The run's own fetch is for that environment alone.
    if (isUrgent && asked.length === 1) return;
    const goAhead = asked.map(async (live) => {
      const fetch = live.layers.filter(({ kind }) => kind === 'source');
      const early = findJobs({ hints, only: new Set([live.environment]), fetch, isUrgent: true }, context);
      const jobs = await Promise.race([early.then((plan) => plan.jobs), planning.then(() => [])]);
      await this.deployer.deployAll(jobs, context);
    });
    await Promise.allSettled(goAhead);
  }

  private async preview(plan: Plan, context: Context): Promise<void> {
    const { report, telling } = this;
    const added = plan.jobs.filter(({ name }) => report.results.get(name)?.action !== 'failed');
    report.add({ results: plan.removals.map((one) => removalResult(one)) });
    report.configDiffs = (await telling.attempt(() => previewConfig(plan, added, context), 'configure')).diffs ?? [];
  }
}
