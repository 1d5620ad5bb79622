import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { Failure } from '../errors.js';
import type { Log } from '../part.js';
import { Unreachable } from '../srv/service.js';
import { explain, type Bus } from './bus.js';
import { beatMs, type Identity } from './identity.js';
import { claim, release, type Claim } from './lease.js';

export interface RollingRestarts {
  /** Runs `restart` once no other node is restarting this target's master. `signal` ends the wait, never the restart. */
  gate(target: string, restart: () => Promise<void>, signal?: AbortSignal): Promise<void>;
  /** Stops renewing. What is not given up here expires. */
  stop(giveUpFailed: boolean): Promise<void>;
}

const pollMs = 250;

/** `isOwed` says whether a target's master still has to be restarted here. */
export function rollRestarts(bus: Bus, self: Identity, isOwed: (target: string) => boolean, log: Log): RollingRestarts {
  const patienceMs = self.fleet.node_timeout * 1000;
  const held = new Map<string, 'restarting' | 'failed'>();
  // A renewal that overtook the release would take the lease again.
  const inTurn = pLimit(1);
  const take = (target: string, failed: boolean): Promise<Claim> =>
    bus.use((session) => claim(session, target, self, failed, log));
  const renewals = setInterval(
    () => {
      if (inTurn.activeCount === 0) for (const target of held.keys()) void renew(target);
    },
    beatMs(self.fleet) / 2,
  ).unref();
  let outage: { since: number; seen: number } | undefined;

  async function gate(target: string, restart: () => Promise<void>, signal?: AbortSignal): Promise<void> {
    await awaitTurn(target, signal);
    held.set(target, 'restarting');
    try {
      await restart();
    } catch (error) {
      // What kept this master from coming back may do the same to the next, so the others are stopped here.
      held.set(target, 'failed');
      await renew(target);
      throw error;
    }
    await giveUp(target);
  }

  async function awaitTurn(target: string, signal: AbortSignal | undefined): Promise<void> {
    let ahead: string | undefined;
    for (;;) {
      let result: Claim = 'lost';
      try {
        result = await inTurn(() => take(target, false));
        outage = undefined;
      } catch (error) {
        // An election in NATS is no reason to overlap, and a restart that we saw begin gets the time of its lease.
        if ((error instanceof Unreachable && ahead === undefined) || outageMs() >= patienceMs) {
          return log.warn(`Restarting ${target} without the fleet's lease. ${explain(error)}`, { code: 'fleet_alone' });
        }
      }
      if (result === 'held') return;
      if (result !== 'lost') {
        if (result.failed) throw blocked(target, result.node);
        if (ahead !== result.node) log.info(`The restart of ${target} waits for that on ${result.node}.`);
        ahead = result.node;
      }
      if (signal?.aborted) {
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
      if (state === 'failed' && !isOwed(target)) void giveUp(target);
      else if (state) await take(target, state === 'failed');
    });
  }

  function giveUp(target: string): Promise<void> {
    held.delete(target);
    return quietly(() => bus.use((session) => release(session, target, self, log)));
  }

  /** A renewal that fails is followed by the next, and a lease that is not released expires. */
  function quietly(work: () => Promise<void>): Promise<void> {
    return inTurn(work).catch((error: unknown) => log.debug(`The restart lease is out of reach. ${explain(error)}`));
  }

  return {
    gate,
    async stop(giveUpFailed) {
      clearInterval(renewals);
      if (giveUpFailed) for (const [target, state] of held) if (state === 'failed') await giveUp(target);
    },
  };
}

function blocked(target: string, node: string): Failure {
  return new Failure(
    'restart_blocked',
    `${target} is not restarted here, because its restart on ${node} failed. Repair that master, or stop gitroots there.`,
  );
}
