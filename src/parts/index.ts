import { messageOf } from '../system/errors.js';
import { startPart as fleet } from './fleet/part.js';
import { startPart as impact } from './impact/part.js';
import type { Log, Part, PartContext, StartPart } from '../engine/part.js';
import { startPart as nodes } from './nodes/part.js';
import { startPart as notifications } from './notifications/part.js';
import { startPart as stacks } from './stacks/part.js';
import type { Engine } from '../engine/engine.js';
import { redact } from '../system/secrets.js';
import { startPart as tasks } from './tasks/part.js';

/** A part that has `shared` starts before the fleet, so that it misses no page. */
const registry: readonly StartPart[] = [nodes, fleet, impact, notifications, stacks, tasks];

export interface Parts {
  readonly all: readonly Part[];
  /** Never rejects. */
  stop(): Promise<void>;
}

/** Starts the optional parts. Call it before the first run, and `stop` after the last. */
export async function startParts(engine: Engine, mode: PartContext['mode'], log: Log = stderrLog): Promise<Parts> {
  const all: Part[] = [];
  const stop = async (): Promise<void> => {
    for (const result of await Promise.allSettled(all.map(async (part) => part.stop?.()))) {
      if (result.status === 'rejected') log.error(messageOf(result.reason));
    }
  };
  try {
    for (const start of registry) all.push(await start({ engine, log, mode, parts: all }));
  } catch (error) {
    await stop();
    throw error;
  }
  return { all, stop };
}

function complain(message: string): void {
  process.stderr.write(`warning: ${redact(message).replace(/[^\P{Cc}\n]/gu, ' ')}\n`);
}

const stderrLog: Log = { debug() {}, info() {}, warn: complain, error: complain };
