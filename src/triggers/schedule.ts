import { schedule, type ScheduledTask } from 'node-cron';
import { messageOf } from '../system/errors.js';
import type { Log } from '../engine/part.js';
import type { Engine } from '../engine/engine.js';

/** Follows `engine.config`, which `update` reads again. */
export interface Follower {
  update(): void;
  stop(): Promise<void>;
}

/** The resync, which makes lost webhooks harmless, and the slower sweep. */
export function startSchedule(engine: Engine, log: Log): Follower {
  const jobs = {
    // Not awaited: one target's hanging remote must not stop the others' ticks, and the queues merge what piles up.
    schedule: () => void engine.request({ trigger: 'schedule' }),
    async sweep() {
      await engine.verify({ trigger: 'drift', depth: 'stat', repair: true }).done;
      await engine.tidy();
    },
  };
  const quietly = (message: unknown): void => log.debug(messageOf(message));
  const options = {
    noOverlap: true,
    // By default, a tick is dropped if the process is a second late for it.
    missedExecutionTolerance: 24 * 3600 * 1000,
    logger: {
      debug: quietly,
      info: quietly,
      warn: quietly,
      error: (message: unknown, cause?: Error) => log.error(messageOf(cause ?? message)),
    },
  };
  const running = new Map<string, { expression: string | false; task?: ScheduledTask }>();

  function update(): void {
    for (const key of ['schedule', 'sweep'] as const) {
      const expression = engine.config[key];
      if (running.get(key)?.expression === expression) continue;
      void running.get(key)?.task?.destroy();
      running.set(key, { expression, task: expression ? schedule(expression, jobs[key], options) : undefined });
    }
  }

  update();
  return {
    update,
    async stop() {
      for (const { task } of running.values()) await task?.destroy();
    },
  };
}
