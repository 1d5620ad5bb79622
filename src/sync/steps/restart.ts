import { rmSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { readMasterState, type MasterDraft, type MasterState, type PendingRestart } from '../../store/index.js';
import { label, runOrFail } from '../../system/command.js';
import { digest } from '../../system/digest.js';
import { Failure, messageOf, toProblem } from '../../system/errors.js';
import { readText } from '../../system/files.js';
import { redact } from '../../system/secrets.js';
import { meaningDigest, readGoodConfig, saveGoodConfig, writeConfigFile } from '../config-file.js';
import type { Context } from '../context.js';
import { backOffMs, saveMasterState } from '../master-state.js';
import type { Notes } from '../values.js';

/** A restart waits this long for more changes, so that a burst of new branches causes one. */
const settleMs = 3000;

/** In the master's turn. Restarts the master if that is pending and due. */
export async function restart(context: Context): Promise<Notes> {
  const { target, cause } = context;
  const { store, config, configFile } = target;
  const { restart: command } = config;
  const before = readMasterState(store);
  const pending = before.restart;
  if (pending === undefined) return {};
  if (
    configFile &&
    pending.loaded &&
    pending.loaded === meaningDigest(target, readText(configFile)) &&
    !pending.forCode
  ) {
    await saveMasterState(context, (state) => settle(state, pending));
    return {};
  }
  if (command === undefined) {
    await saveMasterState(context, (state) => settle(state, pending));
    const message = `${configFile} has changed. Restart the master, or set "restart".`;
    return pending.forCode || config.type === 'plain' ? {} : { warnings: [{ code: 'restart_needed', message }] };
  }
  const due = cause.isManual || cause.triggers.includes('startup') ? 0 : dueAt(before, context);
  if (due > Date.now())
    return defer(pending, due, `The restart waits until ${new Date(due).toISOString()} (restart_interval).`);

  let restarted = false;
  const once = async (): Promise<void> => {
    // Until this restart has succeeded, nobody knows what the master runs with.
    const served = await saveMasterState(
      context,
      (state) => (state.restart &&= { ...state.restart, loaded: undefined }),
      true,
    );
    const options = { timeout: config.command_timeout, signal: context.killing, keep: 4096 };
    await context
      .watch({ step: 'restart', waitingFor: `the restart, ${label(command)}` }, () =>
        runOrFail('restart_failed', command, options),
      )
      .finally(() => saveMasterState(context, (state) => (state.restartedAt = Date.now())));
    restarted = true;
    await untilHealthy(context);
    await saveMasterState(context, (state) => settle(state, served));
  };
  try {
    await throughGate(() => once().catch((error: unknown) => goBack(error, once, context)), context);
    const text = configFile && readText(configFile);
    if (text) saveGoodConfig(target, text);
    await saveMasterState(context, (state) => (state.configured = true));
    return { restarted };
  } catch (error) {
    const { code, message } = toProblem(error);
    if (code === 'restart_deferred') return defer(pending, Date.now() + 1000, message);
    const problem = { code, message: redact(message) };
    const wakeAt = await saveMasterState(context, (state) => {
      if (state.restart === undefined) return undefined;
      state.restart = { ...state.restart, failures: state.restart.failures + 1, problem };
      state.restartedAt = Date.now();
      return dueAt(state, context);
    });
    return { restarted, errors: [problem], wakeAt };
  }
}

/** The masters of a fleet take turns. */
async function throughGate(work: () => Promise<void>, context: Context): Promise<void> {
  const { target, signal } = context;
  const { restartGate } = context.hooks;
  if (restartGate === undefined) return work();
  let admit = (): void => {};
  const waiting = { step: 'restart', isQueued: true, waitingFor: 'its turn to restart among the masters' };
  void context.watch(waiting, () => new Promise<void>((resolve) => (admit = resolve)));
  const admitted = (): Promise<void> => {
    admit();
    return work();
  };
  await restartGate(target.name, admitted, signal).finally(() => admit());
}

/** A change that came while the master was restarting needs another restart. */
function settle(state: MasterDraft, served: PendingRestart | undefined): void {
  const { restart: pending } = state;
  const isNewer = pending !== undefined && pending.changedAt !== served?.changedAt;
  state.restart = isNewer ? { ...pending, since: pending.changedAt, failures: 0, problem: undefined } : undefined;
}

function dueAt({ restart: pending, restartedAt = 0 }: MasterState, { target }: Context): number {
  const { since = 0, changedAt = 0, failures = 0 } = pending ?? {};
  const interval = target.config.restart_interval * 1000;
  const rest = Math.max(interval, backOffMs(failures));
  // A steady stream of changes cannot put it off for more than one interval.
  const settled = Math.min(past(changedAt) + settleMs, past(since) + interval);
  return Math.max(settled, past(restartedAt) + rest);
}

/** A time that lies ahead was noted before the clock was set back, and is no reason to wait. */
function past(time: number): number {
  return time > Date.now() + 1000 ? 0 : time;
}

function defer({ problem }: PendingRestart, wakeAt: number, message: string): Notes {
  return problem ? { wakeAt, errors: [problem] } : { wakeAt, warnings: [{ code: 'restart_deferred', message }] };
}

async function untilHealthy(context: Context): Promise<void> {
  const { signal } = context;
  const { health, health_timeout } = context.target.config;
  if (health === undefined) return;
  const deadline = performance.now() + health_timeout * 1000;
  await context.watch({ step: 'restart', waitingFor: 'the master to come back from its restart' }, async () => {
    for (let pause = 100; ; pause = Math.min(pause * 2, 2000)) {
      try {
        const timeout = Math.max(1, Math.ceil((deadline - performance.now()) / 1000));
        return await runOrFail('master_unhealthy', health, { timeout, signal, keep: 4096 });
      } catch (error) {
        signal.throwIfAborted();
        const message = `The master did not come back within ${health_timeout} s: ${messageOf(error)}`;
        if (performance.now() + pause >= deadline) throw new Failure('master_unhealthy', message);
        await setTimeout(pause);
      }
    }
  });
}

/** After a failed restart: puts the previous config file back, and restarts again. It always throws. */
async function goBack(error: unknown, restartAgain: () => Promise<void>, context: Context): Promise<never> {
  const { target, signal } = context;
  const { configFile: file, config, store } = target;
  const [current, good] = [file && readText(file), readGoodConfig(target)];
  // With no health command, nothing says that the file is to blame.
  if (config.health === undefined || signal.aborted || !file || current === undefined || current === good) throw error;
  // Without a good one, removing ours is right only if it is the first: `state_dir` may have been lost.
  if (good === undefined && readMasterState(store).configured) throw error;

  const [rejected, restored] = [digest(current), digest(good ?? '')];
  await saveMasterState(context, (state) => Object.assign(state, { rejected, written: [restored, rejected] }), true);
  if (good === undefined) rmSync(file);
  else writeConfigFile(target, file, good);
  await saveMasterState(context, (state) => (state.written = [restored]));
  const outcome = await restartAgain().then(
    () => 'and the master is up again',
    (again: unknown) => `but the master is still down: ${messageOf(again)}`,
  );
  throw new Failure(toProblem(error).code, `${messageOf(error)}\nThe previous ${file} is back, ${outcome}.`);
}
