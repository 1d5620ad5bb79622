import { messageOf } from '../../system/errors.js';
import type { Log } from '../../engine/part.js';
import { applyInstance, type ApplyContext } from './apply-instance.js';
import { readGraph, upstreamOf, type Instance } from './graph.js';
import { blockerOf, isPending } from './pending.js';
import { readOutputs } from './state.js';

export interface OnPush {
  /** Starts each `on_push` stack that is pending and need not wait. It returns at once. */
  readonly look: () => void;
  idle(): Promise<void>;
}

/**
 * There is no queue: it looks again whenever a stack ends. So pushes during an apply make one more apply, and a long
 * stack holds up only its dependants.
 */
export function createOnPush(contextNow: () => ApplyContext, log: Log): OnPush {
  const running = new Map<string, Promise<void>>();
  /** Those that failed without a record of it, say on a full disk. They wait for the next sync, or this would spin. */
  const stuck = new Set<string>();
  /** What each held instance was last said to wait for. */
  const waits = new Map<string, string>();

  const start = async (context: ApplyContext, instance: Instance): Promise<void> => {
    const { config } = context;
    const result = await applyInstance(context, instance, (now) => isPending(config, now) && !blockerOf(config, now));
    if (result && result.finished_at === undefined) stuck.add(instance.id);
    running.delete(instance.id);
    advance();
  };

  const startPending = (context: ApplyContext): void => {
    const { config } = context;
    if (context.signal.aborted || !Object.values(config.stacks).some((stack) => stack.on_push)) return;
    const pending = new Set(
      readGraph(config).filter((instance) => orLog(instance.id, () => isPending(config, instance))),
    );
    // On a new machine, a dependency's target may be synced later than its dependant's.
    const isComing = (name: string, other: Instance | undefined): boolean =>
      config.stacks[name]?.on_push === true && !other?.generation && readOutputs(config, other) === undefined;
    for (const instance of pending) {
      const { id, dependencies } = instance;
      if (running.has(id) || stuck.has(id)) continue;
      const upstream = upstreamOf(instance);
      if (upstream.some((other) => running.has(other.id))) continue;
      const awaited = blockerOf(config, instance)?.id ?? [...dependencies].find((entry) => isComing(...entry))?.[0];
      if (awaited === undefined) {
        if (upstream.some((other) => pending.has(other))) continue;
        waits.delete(id);
        running.set(id, start(context, instance));
      } else if (waits.get(id) !== awaited) {
        waits.set(id, awaited);
        log.warn(`${id} waits until ${awaited} has been applied.`);
      }
    }
  };

  const orLog = <T>(what: string, work: () => T): T | undefined => {
    try {
      return work();
    } catch (error) {
      log.error(`Cannot tell whether ${what} has to be applied: ${messageOf(error)}`);
      return undefined;
    }
  };

  const advance = (): void => orLog('any stack', () => startPending(contextNow()));

  return {
    look() {
      stuck.clear();
      advance();
    },
    async idle() {
      while (running.size > 0) await Promise.all(running.values());
    },
  };
}
