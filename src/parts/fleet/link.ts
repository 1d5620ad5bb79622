import pLimit from 'p-limit';
import type { Log } from '../../engine/part.js';
import { explain, type Bus } from './bus.js';
import type { Session } from './session.js';

/** Keeps one piece of work, which makes this node and NATS agree, running whenever there may be something to do. */
export interface Link {
  /** Resolves after a pass that began after the call. It never rejects. */
  pass(): Promise<void>;
  /** Why this node is alone, unless its last pass went through. */
  trouble(): string | undefined;
  /** For how many milliseconds it has been in the fleet without a break. */
  age(): number;
}

export function createLink(bus: Bus, work: (session: Session) => Promise<void>, log: Log): Link {
  let trouble: string | undefined = 'It has not reached NATS yet.';
  /** The first reason is often a mere timeout, so each further one is logged too, once for each outage. */
  const warned = new Set<string>();
  let joinedAt = 0;
  const inTurn = pLimit(1);
  let next: Promise<void> | undefined;

  async function run(): Promise<void> {
    next = undefined;
    try {
      await bus.use(work);
      if (trouble === undefined) return;
      log.info('Joined the fleet.');
      [trouble, joinedAt] = [undefined, performance.now()];
      warned.clear();
    } catch (error) {
      trouble = explain(error);
      if (!warned.has(trouble))
        log.warn(`This node is alone, and deploys by itself. ${trouble}`, { code: 'fleet_alone' });
      else log.debug(`Still alone. ${trouble}`);
      warned.add(trouble);
    }
  }

  return {
    pass: () => (next ??= inTurn(run)),
    trouble: () => trouble,
    age: () => (trouble === undefined ? performance.now() - joinedAt : 0),
  };
}
