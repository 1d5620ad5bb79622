import { toProblem } from '../../errors.js';
import { readRecord } from '../../store/live.js';
import { runOrFail } from '../../system/command.js';
import { describeChange } from '../change.js';
import type { RunState } from '../run-state.js';

/**
 * Runs the `after` commands for each environment whose change the master now serves. They run at least once for a
 * change: again if the run was killed, but not if they failed.
 */
export async function announce(run: RunState): Promise<void> {
  const { config, store } = run.target;
  const ledger = run.ledger();
  const { told, live } = ledger;
  if (told.restart?.forCode && config.after.length > 0) return;
  for (const name of new Set([...told.announced.keys(), ...told.environments.keys()])) {
    const [was, is] = [told.announced.get(name), told.environments.get(name)];
    if (was === is || is !== live.get(name)?.id) continue;
    if (config.after.length > 0) {
      // The master knows nothing of a new environment until it has restarted.
      if (was === undefined && (told.restart || told.rejected)) continue;
      await runCommands(run, name, was === undefined ? undefined : readRecord(store.dir, was));
    }
    if (is === undefined) told.announced.delete(name);
    else told.announced.set(name, is);
    if (config.after.length > 0) ledger.save();
  }
}

async function runCommands(run: RunState, environment: string, old: ReturnType<typeof readRecord>): Promise<void> {
  const next = run.ledger().live.get(environment);
  // A repair is no news.
  if (old && old.fingerprint === next?.fingerprint) return;
  const change = describeChange(run, environment, old, next);
  for (const command of run.target.config.after) {
    try {
      await runOrFail('after_failed', command, { ...change, cwd: '/' });
    } catch (error) {
      run.stopping.throwIfAborted();
      run.report.fail({ ...toProblem(error), environment });
    }
  }
}
