import { messageOf } from '../system/errors.js';
import type { Log } from '../engine/part.js';
import type { Engine } from '../engine/engine.js';
import { onSchedule } from './cron.js';

/** Follows `engine.config`, which `update` reads again. */
export interface Follower {
  update(): void;
  stop(): Promise<void>;
}

/** The resync, which makes lost webhooks harmless, and the slower sweep. */
export function startSchedule(engine: Engine, log: Log): Follower {
  let sweeping: Promise<unknown> | undefined;
  const jobs = {
    // Not awaited: one target's hanging remote must not stop the others' ticks, and the queues merge what piles up.
    schedule: () => void engine.request({ trigger: 'schedule' }),
    sweep: () => {
      sweeping ??= engine
        .verify({ trigger: 'drift', depth: 'stat', repair: true })
        .done.then(() => engine.tidy())
        .catch((error: unknown) => log.error(messageOf(error)))
        .finally(() => (sweeping = undefined));
    },
  };
  const running = new Map<string, { expression: string | false; stop?: () => void }>();

  function update(): void {
    for (const key of ['schedule', 'sweep'] as const) {
      const expression = engine.config[key];
      if (running.get(key)?.expression === expression) continue;
      running.get(key)?.stop?.();
      running.set(key, { expression, stop: expression ? onSchedule(expression, jobs[key]) : undefined });
    }
  }

  update();
  return {
    update,
    stop() {
      for (const { stop } of running.values()) stop?.();
      return Promise.resolve();
    },
  };
}
