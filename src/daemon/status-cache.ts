import type { Engine } from '../engine/engine.js';
import { readStatus, type Status } from '../engine/status.js';

/** Bounds how late a change made by the command line shows. */
const freshMs = 5000;

/** Reading the status visits every environment, so those who poll share one reading until a run ends. */
export function createStatusCache(engine: Engine): () => Status {
  let last: { status: Status; config: Engine['config']; at: number } | undefined;
  const forget = (): void => void (last = undefined);
  engine.events.on('run', forget).on('freeze', forget);
  return () => {
    if (last?.config !== engine.config || performance.now() - last.at > freshMs) {
      last = { status: readStatus(engine.config), config: engine.config, at: performance.now() };
    }
    return last.status;
  };
}
