import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { Failure, errorCode } from '../../system/errors.js';
import type { Log } from '../../engine/part.js';
import { Unreachable } from '../../system/srv/service.js';
import { explain, type Bus } from './bus.js';
import { beatMs, type Identity } from './identity.js';
import { claim, hold, release, type Claim } from './lease.js';

export interface RollingRestarts {
  /**
   * Runs `restart` once no other node is restarting this target's master. `signal` and `limitMs` end the wait with
   * `restart_deferred`; they never end the restart.
   */
  gate(target: string, restart: () => Promise<void>, signal: AbortSignal, limitMs: number): Promise<void>;
  /** Stops renewing. A lease that is still held expires, which gives its master some time to come back. */
  stop(): void;
}

const pollMs = 250;

/** `isPending` says whether a target's master still has to be restarted here. */
export function rollRestarts(
  bus: Bus,
  self: Identity,
  isPending: (target: string) => boolean,
  log: Log,
): RollingRestarts {
  const patienceMs = self.fleet.node_timeout * 1000;
  const held = new Map<string, 'restarting' | 'failed'>();
  // A renewal that overtook the release would take the lease again.
  const inTurn = pLimit(1);
  const renewals = setInterval(
    () => {
      if (inTurn.activeCount === 0) for (const target of held.keys()) void renew(target);
    },
    beatMs(self.fleet) / 2,
  ).unref();
  /** The node whose lease was last in the way, by target. */
  const ahead = new Map<string, string>();
  let outage: { since: number; seen: number } | undefined;

  async function gate(
    target: string,
    restart: () => Promise<void>,
    signal: AbortSignal,
    limitMs: number,
  ): Promise<void> {
    const deadline = performance.now() + limitMs;
    await awaitTurn(target, () => signal.aborted || performance.now() >= deadline);
    ahead.delete(target);
    held.set(target, 'restarting');
    try {
      await restart();
    } catch (error) {
      if (errorCode(error) === 'stopped') throw error;
      // What kept this master from coming back may do the same to the next, so the others are stopped here.
      held.set(target, 'failed');
      await renew(target);
      throw error;
    }
    await giveUp(target);
  }

  async function awaitTurn(target: string, mustYield: () => boolean): Promise<void> {
    for (;;) {
      let result: Claim = 'lost';
      try {
        result = await inTurn(() => bus.use((session) => claim(session, target, self, log)));
        outage = undefined;
      } catch (error) {
        // An election in NATS is no reason to overlap, and a restart that we saw begin gets the time of its lease.
        if ((error instanceof Unreachable && !ahead.has(target)) || outageMs() >= patienceMs) {
          return log.warn(`Restarting ${target} without the fleet's lease. ${explain(error)}`, { code: 'fleet_alone' });
        }
      }
      if (result === 'held') return;
      if (result !== 'lost') {
        if (result.state === 'failed') throw blocked(target, result.node);
        if (ahead.get(target) !== result.node) log.info(`The restart of ${target} waits for that on ${result.node}.`);
        ahead.set(target, result.node);
      }
      if (mustYield()) {
        throw new Failure('restart_deferred', `The restart of ${target} is still waiting for its turn in the fleet.`);
      }
      await sleep(pollMs * (0.5 + Math.random()));
    }
  }

  /** For how long claims have failed. It spans runs, or a steady flow of pushes would put a restart off for ever. */
  function outageMs(): number {
    const now = performance.now();
    outage = { since: outage && now - outage.seen < patienceMs ? outage.since : now, seen: now };
    return now - outage.since;
  }

  function renew(target: string): Promise<void> {
    return quietly(async () => {
      const state = held.get(target);
      if (state === 'failed' && !isPending(target)) void giveUp(target);
      else if (state) await bus.use((session) => hold(session, target, self, state));
    });
  }

  function giveUp(target: string): Promise<void> {
    held.delete(target);
    return quietly(() => bus.use((session) => release(session, target, self)));
  }

  /** A renewal that fails is followed by the next, and a lease that is not released expires. */
  function quietly(work: () => Promise<void>): Promise<void> {
    return inTurn(work).catch((error: unknown) => log.debug(`The restart lease is out of reach. ${explain(error)}`));
  }

  return { gate, stop: () => clearInterval(renewals) };
}

function blocked(target: string, node: string): Failure {
  return new Failure(
    'restart_blocked',
    `${target} is not restarted here, because its restart on ${node} failed. Repair that master, or stop gitroots there.`,
  );
}
