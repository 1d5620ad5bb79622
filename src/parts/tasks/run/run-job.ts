import { randomUUID } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { posix } from 'node:path';
import type { LimitFunction } from 'p-limit';
import { messageOf } from '../../../system/errors.js';
import type { JsonObject } from '../json.js';
import type { Job } from './job.js';
import type { Machine } from './machine.js';
import { connectError, stopped, valueOf } from './result.js';
import { copyScript, sessionScript } from './script.js';
import { runSession, type SessionOptions } from './session.js';

export interface RunOptions extends SessionOptions {
  readonly tmpdir: string;
  /** Runs that share it share its places. A machine's time limit begins with its turn. */
  readonly limit: LimitFunction;
  readonly onResult: (result: Result) => void;
}

/** As `bolt task run --format json` prints it. */
export interface ResultSet {
  readonly items: readonly Result[];
  readonly target_count: number;
  readonly elapsed_time: number;
}

export interface Result {
  readonly target: string;
  readonly action: 'task';
  readonly object: string;
  readonly status: 'success' | 'failure';
  readonly value: JsonObject;
}

/** Whatever goes wrong on a machine is that machine's result. Results are in the order of `machines`. */
export async function runJob(job: Job, machines: readonly Machine[], options: RunOptions): Promise<ResultSet> {
  const began = performance.now();
  const copy = copyScript(job);
  setMaxListeners(0, options.signal);

  const runOn = async (machine: Machine): Promise<JsonObject> => {
    if (options.signal.aborted) return stopped(false);
    const script = sessionScript(job, copy, posix.join(options.tmpdir, `gitroots-task-${randomUUID()}`), randomUUID());
    try {
      return valueOf(machine, await runSession(machine, script, options), options.timeout);
    } catch (error) {
      return connectError(`Cannot start ssh (${messageOf(error)}). Install the OpenSSH client, or set tasks.ssh.`);
    }
  };

  const items = await options.limit.map(machines, async (machine) => {
    const value = await runOn(machine);
    const status = '_error' in value ? 'failure' : 'success';
    const result: Result = { target: machine.name, action: 'task', object: job.task, status, value };
    options.onResult(result);
    return result;
  });
  return { items, target_count: items.length, elapsed_time: Math.round((performance.now() - began) / 1000) };
}
