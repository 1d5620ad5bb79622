import type { Config } from '../../config/schema.js';
import { messageOf } from '../../system/errors.js';
import { publicUrl } from '../../git/access.js';
import type { Log } from '../../engine/part.js';
import { contentOf } from '../../plan/layer.js';
import { readPins, type Pin } from '../../store/index.js';
import type { Engine } from '../../engine/engine.js';
import { readStatus } from '../../engine/status.js';
import type { Identity } from './identity.js';
import { isLater, openDecisions, type SavedDecisions } from './decisions.js';
import { keyOf, type Decision } from './messages.js';
import { respell } from './respell.js';
import type { Session } from './session.js';

export interface SharedPins {
  /** Saves an operator's pin or unpin. The next `reconcile` publishes it, in this process or a later one. */
  record(target: string, environment: string, pin: Pin | undefined): void;
  /** Makes the latest decision on each environment hold, here and in NATS. */
  reconcile(session: Session): Promise<void>;
  /** Waits for the runs that put adopted pins into effect. */
  settled(): Promise<unknown>;
}

/** How long to leave a pin alone that the core did not take. */
const adoptAgainMs = 60_000;

export function sharePins(engine: Engine, { fleet }: Identity, log: Log): SharedPins {
  const saved = (): SavedDecisions => openDecisions(engine.config.state_dir, fleet.name);
  const attempts = new Map<string, { at: string; until: number; done?: Promise<unknown> }>();
  const sourcesOf = (target: string): string[] =>
    engine.config.targets[target]?.sources.map(({ remote }) => publicUrl(remote)) ?? [];
  const decide = (target: string, environment: string, pin: Pin | undefined, at: string): Decision => {
    return { target, environment, pin: pin ?? null, sources: sourcesOf(target), node: fleet.node, at };
  };

  function record(target: string, environment: string, pin: Pin | undefined): void {
    // It overrules all that this node has heard, even if our clock is behind.
    const known = saved().read().get(keyOf(target, environment));
    const at = Math.max(Date.now(), known ? Date.parse(known.at) + 1 : 0);
    saved().write(decide(target, environment, pin, new Date(at).toISOString()), 'decided');
  }

  async function reconcile(session: Session): Promise<void> {
    const shared = await session.decisions();
    // Nothing is awaited until all is adopted, so no rollback in this process can come in between.
    const known = saved().read();
    for (const [key, { value }] of shared) {
      if (!value || !isLater(value, known.get(key))) continue;
      saved().write(value, 'heard');
      known.set(key, value);
    }
    for (const target of Object.keys(engine.config.targets)) settle(target, known);
    const news = [...known].filter(([key, decision]) => isLater(decision, shared.get(key)?.value));
    const published = await Promise.all(
      news.map(([key, decision]) => session.pins.replace(key, decision, shared.get(key)?.revision ?? 0)),
    );
    if (published.includes(true)) await session.ring();
    // Another node wrote first, so compare with that. If it wrote over ours, its ring brings us here again.
    if (published.includes(false)) await reconcile(session);
  }

  /** Adds to `known` what only the core knows of a target's pins, and hands the core what it does not. */
  function settle(target: string, known: Map<string, Decision>): void {
    const pins = readPins(engine.config, target);
    const isNews = (pin: Pin | undefined, decision: Decision | undefined): boolean =>
      pin !== undefined && (decision === undefined || Date.parse(pin.pinned_at) > Date.parse(decision.at));
    // Such a pin is from before this node joined the fleet, or from a command that was killed. Until it is live, it may
    // also be a rollback under way, which the core takes back if it fails.
    for (const [environment, pin] of pins) {
      const key = keyOf(target, environment);
      if (isNews(pin, known.get(key)) && isLive(engine.config, target, environment, pin)) {
        known.set(key, decide(target, environment, pin, pin.pinned_at));
      }
    }
    for (const [key, decision] of known) {
      const pin = pins.get(decision.environment);
      if (decision.target !== target || isNews(pin, decision)) continue;
      if (pin?.pinned_at !== decision.pin?.pinned_at || pin?.commit !== decision.pin?.commit) adopt(key, decision);
    }
  }

  function adopt(key: string, { target, environment, pin, sources, node, at }: Decision): void {
    const last = attempts.get(key);
    if (last?.at === at && performance.now() < last.until) return;
    const attempt = { at, until: performance.now() + adoptAgainMs };
    attempts.set(key, attempt);
    const what = `${target}/${environment}, which ${node} ${pin ? `pinned at ${pin.commit}` : 'unpinned'}`;
    try {
      const { done } = engine.adoptPin(target, environment, pin ? respell(pin, sources, sourcesOf(target)) : undefined);
      attempts.set(key, { ...attempt, done });
      log.info(`Following the fleet on ${what}.`);
    } catch (error) {
      log.warn(`Cannot follow the fleet on ${what}: ${messageOf(error)}`, { code: 'fleet_pin_refused' });
    }
  }

  return { record, reconcile, settled: () => Promise.all([...attempts.values()].map(async ({ done }) => done)) };
}

function isLive(config: Config, target: string, environment: string, pin: Pin): boolean {
  return readStatus(config).environments.some(
    (one) => one.target === target && one.name === environment && contentOf(one.layers) === contentOf(pin.layers),
  );
}
