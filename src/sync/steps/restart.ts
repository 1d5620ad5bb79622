import { rmSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { Failure, messageOf, toProblem } from '../../system/errors.js';
import { runOrFail } from '../../system/command.js';
import { digest } from '../../system/digest.js';
import { readText } from '../../system/files.js';
import { redact } from '../../system/secrets.js';
import { wakeBy, type RunState } from '../run-state.js';
import { backOffMs, type OwedRestart } from '../told.js';
import { goodConfigFile, keepAsGood, writeConfigFile } from './configure.js';

/** A restart waits this long for more changes, so that a burst of new branches causes one. */
const settleMs = 3000;

/** Restarts the master if that is owed and due. Gives false if it has failed. */
export async function restartIfOwed(run: RunState): Promise<boolean> {
  const { report, target } = run;
  const ledger = run.ledger();
  const { told } = ledger;
  const { restart } = target.config;
  const owed = told.restart;
  if (owed === undefined) return true;
  if (restart === undefined) {
    told.restart = undefined;
    if (owed.forCode || target.config.type === 'plain') return true;
    report.warn({
      code: 'restart_needed',
      message: `${target.configFile} has changed. Restart the master, or set "restart".`,
    });
    return true;
  }
  const due = run.manual || run.request.triggers.has('startup') ? 0 : dueAt(run, owed);
  if (due > Date.now())
    return defer(run, owed, due, `The restart waits until ${new Date(due).toISOString()} (restart_interval).`);

  ledger.save({ durable: true });
  try {
    await throughGate(run, () => restartAndCheck(run, restart));
    told.restart = undefined;
    const text = target.configFile && readText(target.configFile);
    if (text) keepAsGood(target, text);
    told.configured = true;
    return true;
  } catch (error) {
    const { code, message } = toProblem(error);
    if (code === 'restart_deferred') return defer(run, owed, Date.now() + 1000, message);
    const problem = { code, message: redact(message) };
    if (told.restart) {
      told.restart = { ...owed, failures: owed.failures + 1, problem };
      told.restartedAt = Date.now();
      wakeBy(run, dueAt(run, told.restart));
    }
    report.fail(problem);
    return false;
  } finally {
    ledger.save();
  }
}

function dueAt(run: RunState, { since, changedAt, failures }: OwedRestart): number {
  const interval = run.target.config.restart_interval * 1000;
  const backOff = backOffMs(failures);
  // A steady stream of changes cannot put it off for more than one interval.
  const settled = Math.min(changedAt + settleMs, since + interval);
  const rested = (run.ledger().told.restartedAt ?? 0) + Math.max(interval, backOff);
  // The clock may have been set back.
  return Math.min(Math.max(settled, rested), Date.now() + Math.max(interval, backOff));
}

function defer(run: RunState, owed: OwedRestart, until: number, message: string): boolean {
  wakeBy(run, until);
  if (owed.problem) run.report.fail(owed.problem);
  else run.report.warn({ code: 'restart_deferred', message });
  return owed.problem === undefined;
}

/** Waiting for other masters must hold up neither a push nor a shutdown. */
async function throughGate(
  { gate, queue, target, stopping, manual }: RunState,
  restart: () => Promise<void>,
): Promise<void> {
  if (gate === undefined) return restart();
  const impatience = new AbortController();
  const giveWay = (): void => impatience.abort();
  if (!manual) queue.on('hint', giveWay);
  stopping.addEventListener('abort', giveWay);
  try {
    await gate(target.name, restart, impatience.signal);
  } finally {
    queue.off('hint', giveWay);
    stopping.removeEventListener('abort', giveWay);
  }
}

async function restartAndCheck(run: RunState, restart: readonly string[]): Promise<void> {
  const { target, report, killing } = run;
  const { told } = run.ledger();
  const { health, command_timeout } = target.config;
  const once = async (): Promise<void> => {
    try {
      await runOrFail('restart_failed', restart, { timeout: command_timeout, signal: killing, keep: 4096 });
    } finally {
      told.restartedAt = Date.now();
    }
    report.restarted = true;
    if (health) await untilHealthy(run, health);
  };
  try {
    await once();
  } catch (error) {
    // With no health command, nothing says that the file is to blame.
    if (health === undefined || run.stopping.aborted || !restorePreviousConfig(run)) throw error;
    const again = await once().then(() => undefined, messageOf);
    if (again === undefined) told.restart = undefined;
    const outcome = again === undefined ? 'and the master is up again' : `but the master is still down: ${again}`;
    throw new Failure(
      toProblem(error).code,
      `${messageOf(error)}\nThe previous ${target.configFile} is back, ${outcome}.`,
    );
  }
}

async function untilHealthy({ target, stopping }: RunState, health: readonly string[]): Promise<void> {
  const { health_timeout } = target.config;
  const deadline = performance.now() + health_timeout * 1000;
  for (let pause = 100; ; pause = Math.min(pause * 2, 2000)) {
    try {
      const timeout = Math.max(1, Math.ceil((deadline - performance.now()) / 1000));
      await runOrFail('master_unhealthy', health, { timeout, signal: stopping, keep: 4096 });
      return;
    } catch (error) {
      stopping.throwIfAborted();
      if (performance.now() + pause < deadline) await setTimeout(pause);
      else
        throw new Failure(
          'master_unhealthy',
          `The master did not come back within ${health_timeout} s: ${messageOf(error)}`,
        );
    }
  }
}

function restorePreviousConfig(run: RunState): boolean {
  const { target } = run;
  const ledger = run.ledger();
  const { told } = ledger;
  const file = target.configFile;
  const current = file && readText(file);
  const good = readText(goodConfigFile(target));
  // Without a good one, removing ours is right only if it is the first: `state_dir` may have been lost.
  if (!file || current === undefined || current === good || (good === undefined && told.configured)) return false;
  told.rejected = digest(current);
  told.written = [digest(good ?? ''), told.rejected];
  ledger.save({ durable: true });
  if (good === undefined) rmSync(file);
  else writeConfigFile(target, file, good);
  told.written = [digest(good ?? '')];
  return true;
}
