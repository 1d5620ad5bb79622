import { setMaxListeners } from 'node:events';
import { toProblem } from '../../system/errors.js';
import type { PartContext } from '../../engine/part.js';
import type { ApplyContext } from './apply-instance.js';
import { startApply } from './apply.js';
import { readGraph } from './graph.js';
import { buildImage } from './image/build.js';
import { createOnPush } from './on-push.js';
import type { ApplyResult, StackResult } from './result.js';
import type { Applier } from './routes.js';
import { readAttempt } from './state.js';

/** Stacks as the daemon applies them. */
export interface Service extends Applier {
  readonly look: () => void;
  /** The last result of each instance that has one. */
  latest(): StackResult[];
  stop(): Promise<void>;
}

const keptResults = 100;

export function createService({ engine, log }: PartContext): Service {
  const stopping = new AbortController();
  setMaxListeners(0, stopping.signal);
  const contextNow = (): ApplyContext => ({
    config: engine.config,
    signal: stopping.signal,
    buildImage,
    onResult({ name, action, message, ...fields }) {
      const level = action === 'failed' ? 'error' : action === 'skipped' ? 'warn' : 'info';
      log[level](message ?? `${name}/${fields.environment}: ${action}`, { stack: name, action, ...fields });
    },
  });
  const onPush = createOnPush(contextNow, log);
  const pending = new Map<string, Promise<ApplyResult>>();
  const results = new Map<string, ApplyResult>();

  const follow = async (id: string, done: Promise<ApplyResult>): Promise<ApplyResult> => {
    const result = await done.catch((error: unknown) => {
      const problem = toProblem(error);
      log.error(problem.message);
      return { id, ok: false, dry_run: false, stacks: [], warnings: [], errors: [problem] };
    });
    pending.delete(id);
    results.set(id, result);
    for (const old of [...results.keys()].slice(0, -keptResults)) results.delete(old);
    if (!result.dry_run) onPush.look();
    return result;
  };

  return {
    look: onPush.look,
    async start(selection) {
      const sync = (target: string) => engine.request({ trigger: 'api', target }).done;
      const { id, done } = startApply({ ...contextNow(), selection, sync });
      const followed = follow(id, done);
      pending.set(id, followed);
      return { id, done: followed };
    },
    find: (id) => (pending.has(id) ? 'pending' : results.get(id)),
    latest: () => readGraph(engine.config).flatMap((instance) => readAttempt(engine.config, instance)?.result ?? []),
    async stop() {
      stopping.abort();
      await Promise.all([...pending.values(), onPush.idle()]);
    },
  };
}
