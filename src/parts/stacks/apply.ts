import { randomUUID } from 'node:crypto';
import type { Problem } from '../../system/errors.js';
import type { Run } from '../../sync/run.js';
import { applyInstance, resultOf, type ApplyContext } from './apply-instance.js';
import type { Instance } from './graph.js';
import { blockerOf, inputsChanged } from './pending.js';
import { planApply, type Plan, type Step } from './plan.js';
import type { ApplyResult, StackResult } from './result.js';
import type { Selection } from './selection.js';

export interface ApplyRequest extends ApplyContext {
  readonly selection: Selection;
  readonly sync: (target: string) => Promise<Run>;
}

/** Applies the chosen stacks, each as soon as its dependencies have been. A bad selection throws at once. */
export function startApply(request: ApplyRequest): { id: string; done: Promise<ApplyResult> } {
  const id = randomUUID();
  const plan = planApply(request.config, request.selection);
  return {
    id,
    done: request.selection.dryRun ? Promise.resolve(preview(id, request, plan)) : apply(id, request, plan),
  };
}

async function apply(id: string, request: ApplyRequest, before: Plan): Promise<ApplyResult> {
  const runs = await Promise.all(request.selection.all ? before.unsynced.map(request.sync) : []);
  const { steps, warnings, errors } = runs.length > 0 ? planApply(request.config, request.selection) : before;

  const results = new Map<Instance, Promise<StackResult | undefined>>();
  for (const step of steps) {
    const upstream = Promise.all(step.after.map(async (other) => results.get(other)));
    const result = upstream.then((ended) => take(request, step, step.after[ended.findIndex(hasFailed)]));
    results.set(step.instance, result);
  }
  const stacks = (await Promise.all(results.values())).filter((result) => result !== undefined);
  const failures = stacks.filter(hasFailed).map(({ code = '', message = '' }) => ({ code, message }));
  return conclude(id, false, stacks, warnings, [...runs.flatMap((run) => run.errors), ...errors, ...failures]);
}

async function take(request: ApplyRequest, step: Step, failed: Instance | undefined): Promise<StackResult | undefined> {
  const { config } = request;
  const isWanted = (instance: Instance): boolean => step.chosen || inputsChanged(config, instance);
  if (!isWanted(step.instance)) return undefined;
  const blocker = failed ?? (step.chosen ? undefined : blockerOf(config, step.instance));
  if (blocker === undefined) return applyInstance(request, step.instance, isWanted);
  const message = `${step.instance.id}: skipped, because ${blocker.id} ${failed ? 'failed' : 'is not applied'}.`;
  const result = { ...resultOf(step.instance, 'skipped'), code: 'dependency_failed', message };
  request.onResult(result);
  return result;
}

function preview(id: string, { selection }: ApplyRequest, plan: Plan): ApplyResult {
  const stacks = plan.steps.filter(({ chosen }) => chosen).map(({ instance }) => resultOf(instance, 'planned'));
  const notes = plan.steps.flatMap(({ instance: { id, generation }, chosen }) => {
    if (!chosen) return { code: 'may_follow', message: `${id} would be applied too, if its inputs changed.` };
    return generation || selection.all ? [] : { code: 'not_live', message: `${id} would fail: it is not live.` };
  });
  if (!selection.all) return conclude(id, true, stacks, [...plan.warnings, ...notes], plan.errors);
  const syncs = plan.unsynced.map((name) => ({ code: 'would_sync', message: `${name} would be synced first.` }));
  return conclude(id, true, stacks, [...syncs, ...notes], []);
}

function conclude(
  id: string,
  dry_run: boolean,
  stacks: StackResult[],
  warnings: readonly Problem[],
  errors: readonly Problem[],
): ApplyResult {
  return { id, ok: errors.length === 0, dry_run, stacks, warnings: [...warnings], errors: [...errors] };
}

function hasFailed(result: StackResult | undefined): boolean {
  return result?.action === 'failed';
}
