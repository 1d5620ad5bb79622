import { readRecord } from '../../store/live.js';
import { label, runCommand } from '../../system/command.js';
import { readOnlyPrefix } from '../../system/read-only.js';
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
  // Not in a user namespace, where sudo and ssh would not work.
  const prefix = process.getuid?.() === 0 ? await readOnlyPrefix(run.target.store.dir) : [];
  for (const [at, command] of run.target.config.after.entries()) {
    const { ok, ending, stdout, stderr } = await runCommand([...prefix, ...command], { ...change, cwd: '/' });
    run.stopping.throwIfAborted();
    const message = `after[${at}], ${label(command)}, ${ending}.\n${stdout}${stderr}`.trim();
    if (!ok) run.report.fail({ code: 'after_failed', message, environment });
  }
}
