import { describeMove } from '../plan/moved.js';
import type { Problem } from '../system/errors.js';
import type { Log } from '../engine/part.js';
import type { Run } from '../sync/run.js';

/** A line for each change, hand edit and problem, and one for the run. */
export function logRun(log: Log, run: Run): void {
  const common = { run: run.id, target: run.targets.join(',') };
  const changes = run.environments.filter(({ action }) => action !== 'unchanged');
  for (const { name, action, branch, commit, generation, code, message, moved, rolled_back } of run.dry_run
    ? []
    : changes) {
    const fields = {
      ...common,
      environment: name,
      action,
      branch,
      commit,
      generation,
      code,
      moved: moved?.map(describeMove),
    };
    if (action === 'held')
      log[code === 'frozen' || code === 'waiting_for_ci' ? 'info' : 'warn'](message ?? `${name} held`, fields);
    else if (action !== 'failed') log.info(`${name} ${rolled_back ? 'rolled back' : action}`, fields); // A failure is among the errors.
  }
  // The warnings sum these up by environment.
  for (const drift of run.drift) log.debug('hand edit', { ...common, ...drift });
  const about = ({ code, environment }: Problem): object => ({ ...common, environment, code });
  for (const warning of run.warnings) log.warn(warning.message, about(warning));
  for (const error of run.errors) log.error(error.message, about(error));
  log[run.ok ? 'info' : 'error'](`${run.dry_run ? 'dry run' : 'run'} ${run.ok ? 'finished' : 'failed'}`, {
    ...common,
    triggers: run.triggers,
    changed: changes.filter(({ action }) => action !== 'held' && action !== 'failed').length,
    restarted: run.restarted.length > 0,
    flushed: run.flushed.length > 0,
    ms: Date.parse(run.finished_at) - Date.parse(run.started_at),
  });
}
