import type { Problem } from '../system/errors.js';
import type { Request } from './queue.js';
import type { Report } from '../sync/report.js';
import { isFull } from '../sync/hints.js';
import type { Run } from '../sync/run.js';

/** The run of one target. */
export function toRun(request: Request, report: Report): Run {
  const environments = [...report.results.values(), ...report.alsoHeld.values(), ...report.refused];
  environments.sort((a, b) => (a.name < b.name ? -1 : Number(a.name > b.name)));
  const failures = environments.flatMap(({ action, target, name, code = '', message = '' }): Problem[] =>
    action === 'failed' ? [{ code, message, target, environment: name }] : [],
  );
  const errors = [...report.errors.values(), ...failures];
  const only = (happened: boolean): string[] => (happened ? [report.target] : []);
  return {
    id: request.id,
    ok: errors.length === 0,
    environments,
    restarted: only(report.restarted),
    flushed: only(report.flushed),
    warnings: [...report.warnings.values()],
    errors,
    targets: [report.target],
    triggers: [...request.triggers],
    full: [...request.hints.values()].some(isFull),
    dry_run: [...request.hints.values()].some(({ dryRun }) => dryRun),
    requested_at: request.requestedAt,
    started_at: report.startedAt,
    finished_at: new Date().toISOString(),
    steps: report.steps,
    drift: report.drift,
    ...(report.configDiffs && { config_diffs: report.configDiffs }),
  };
}

/** The id of a run is those of its targets' shares, so runs that merge have the same. */
export const idSeparator = '.';

export function combineRuns(runs: readonly Run[]): Run {
  const all = <T>(pick: (run: Run) => readonly T[] | undefined): T[] => runs.flatMap((run) => pick(run) ?? []);
  const times = (key: 'requested_at' | 'started_at' | 'finished_at'): string[] => runs.map((run) => run[key]).sort();
  const steps: Record<string, number> = {};
  for (const [step, ms] of all((run) => Object.entries(run.steps))) steps[step] = Math.max(steps[step] ?? 0, ms);
  // A branch is a mistake only if no target has it.
  const isUnknown = ({ code }: Problem): boolean => code === 'unknown_branch';
  const unknown = runs.every((run) => run.warnings.some(isUnknown)) ? all((run) => run.warnings.filter(isUnknown)) : [];
  const errors = [...all((run) => run.errors), ...unknown];
  return {
    id: runs.map(({ id }) => id).join(idSeparator),
    ok: errors.length === 0,
    environments: all((run) => run.environments),
    restarted: all((run) => run.restarted),
    flushed: all((run) => run.flushed),
    warnings: all((run) => run.warnings).filter((warning) => !isUnknown(warning)),
    errors,
    targets: all((run) => run.targets),
    triggers: [...new Set(all((run) => run.triggers))],
    full: runs.every(({ full }) => full),
    dry_run: runs.some(({ dry_run }) => dry_run),
    requested_at: times('requested_at')[0] ?? '',
    started_at: times('started_at')[0] ?? '',
    finished_at: times('finished_at').at(-1) ?? '',
    steps,
    drift: all((run) => run.drift),
    ...(runs.some((run) => run.config_diffs) && { config_diffs: all((run) => run.config_diffs) }),
  };
}
