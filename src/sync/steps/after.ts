import { liveIn, readMasterState, readRecord, sharedPool, type MasterState, type Store } from '../../store/index.js';
import { label, runCommand } from '../../system/command.js';
import type { Problem } from '../../system/errors.js';
import { tryLock } from '../../system/lock.js';
import { readOnlyPrefix } from '../../system/read-only.js';
import { saveAfterFailures } from '../after-failures.js';
import { describeChange, laneFile, takeLane } from '../commands.js';
import type { Context } from '../context.js';
import { saveMasterState } from '../master-state.js';
import type { Notes } from '../values.js';

/**
 * Runs the `after` commands for each environment, or for `only` these, whose change the master now serves. They run at
 * least once for a change: again if the run was killed, but not if they failed.
 */
export async function after(only: ReadonlySet<string> | undefined, context: Context): Promise<Notes> {
  const { target, cause } = context;
  const { store, config } = target;
  const state = readMasterState(store);
  const names = [...(only ?? new Set([...state.announced.keys(), ...state.environments.keys()]))].filter(
    (name) => state.announced.get(name) !== state.environments.get(name),
  );
  if (names.length === 0) return {};
  if (config.after.length === 0) {
    await saveMasterState(context, ({ environments, announced }) => {
      for (const name of names) if (environments.get(name) !== '') copy(name, environments.get(name), announced);
    });
    return {};
  }
  // A rollback returns at once. The daemon runs the commands next.
  if (cause.task === 'rollback' && !cause.triggers.includes('cli')) return { wakeAt: Date.now() };

  const [errors, warnings]: [Problem[], Problem[]] = [[], []];
  const due = names.filter((name) => isDue(store, state, name));
  const protectedOnes = new Set(due.filter((name) => isInProtectedLane(store, state, name)));
  for (const environment of new Set([...protectedOnes, ...due])) {
    const isProtected = protectedOnes.has(environment);
    const unlock = await (cause.task === 'rollback'
      ? tryLock(laneFile(context, isProtected))
      : takeLane(context, 'after', environment, isProtected));
    if (unlock) errors.push(...(await announce(environment, context).finally(unlock)));
    else warnings.push({ ...laneIsBusy, environment });
  }
  return { errors, warnings };
}

const laneIsBusy = {
  code: 'after_waiting',
  message: 'Another command is running, so the "after" commands are left to the next sync.',
};

function isDue(store: Store, { announced, environments, restart, rejected }: MasterState, name: string): boolean {
  const [was, is] = [announced.get(name), environments.get(name)];
  // The master knows nothing of a new environment until it has restarted.
  const isServed = !restart?.forCode && (was !== undefined || !(restart ?? rejected));
  return was !== is && isServed && is === liveIn(store, name)?.id;
}

function isInProtectedLane(store: Store, { announced, environments }: MasterState, name: string): boolean {
  const id = environments.get(name) ?? announced.get(name) ?? '';
  return (readRecord(store.dir, id)?.pool ?? sharedPool) !== sharedPool;
}

/** In its lane. Another run may have done it while this one waited. */
async function announce(environment: string, context: Context): Promise<Problem[]> {
  const { store, config } = context.target;
  const state = readMasterState(store);
  if (!isDue(store, state, environment)) return [];
  const ids = [state.announced.get(environment), state.environments.get(environment)];
  const [old, next] = ids.map((id) => (id === undefined ? undefined : readRecord(store.dir, id)));
  const errors: Problem[] = [];
  // A repair is no news.
  if (!old || old.fingerprint !== next?.fingerprint) {
    const change = { ...describeChange(context, environment, old, next), cwd: '/' };
    // Not in a user namespace, where sudo and ssh would not work.
    const prefix = process.getuid?.() === 0 ? await readOnlyPrefix(store.dir) : [];
    for (const [at, command] of config.after.entries()) {
      const name = `after[${at}], ${label(command)}`;
      const { ok, ending, stdout, stderr } = await context.watch({ step: 'after', environment, waitingFor: name }, () =>
        runCommand([...prefix, ...command], change),
      );
      context.signal.throwIfAborted();
      if (!ok)
        errors.push({ code: 'after_failed', message: `${name}, ${ending}.\n${stdout}${stderr}`.trim(), environment });
    }
    saveAfterFailures(store, environment, next, errors);
  }
  await saveMasterState(context, ({ announced }) => copy(environment, ids[1], announced));
  return errors;
}

function copy(name: string, id: string | undefined, announced: Map<string, string>): void {
  if (id === undefined) announced.delete(name);
  else announced.set(name, id);
}
