import { toProblem } from '../../system/errors.js';
import { threads } from '../../store/disk/threads.js';
import { flush } from '../../store/flush.js';
import { removeGeneration, seal, type Staged } from '../../store/generations.js';
import { addHistory } from '../../store/history.js';
import { noteLive } from '../../store/last-live.js';
import type { Order } from '../orders.js';
import { progress, type RunState } from '../run-state.js';
import type { Action } from '../run.js';
import { rehearse } from './manifest.js';
import { earlierEntry, healOrThrow, inputsOf, stage, type Inputs } from './stage.js';
import { checkWay, switchOne, warnOfLargeFiles } from './switch.js';
import { checkBeforeStaging, validate } from './validate.js';

/** A flush costs the same for one environment as for many, so a long run switches them in batches. */
const batchMs = 1000;

/** Which environments a run is working on, and which it has left to a push that went ahead of it. */
export interface Claims {
  readonly busy: Set<string>;
  readonly taken: Set<string>;
}

/** Stage, validate and switch. An environment that fails stays on its last good generation, and the others go on. */
export async function deploy(run: RunState, orders: readonly Order[], claims?: Claims): Promise<void> {
  const waiting = orders.toReversed();
  const ready: (readonly [Order, Staged])[] = [];
  let switching = Promise.resolve();
  let dueAt = 0;
  let done = 0;
  const switchReady = (): void => {
    dueAt = Infinity;
    switching = switching.then(async () => {
      const batch = ready.splice(0);
      await run.report.time('switch', () => switchBatch(run, batch));
      for (const [{ name }] of batch) claims?.busy.delete(name);
      dueAt = performance.now() + batchMs;
    });
  };
  const lane = async (): Promise<void> => {
    for (let order = waiting.pop(); order && !run.stopping.aborted; order = waiting.pop()) {
      if (claims && done > 0) await run.queue.lull();
      if (claims?.taken.has(order.name)) continue;
      claims?.busy.add(order.name);
      const staged = await prepare(run, order);
      if (staged) ready.push([order, staged]);
      else claims?.busy.delete(order.name);
      if (ready.length > 0 && performance.now() >= dueAt) switchReady();
      progress(run, 'build', ++done, orders.length);
    }
  };
  // Validators run one at a time: nothing says that they can share the machine.
  const lanes = run.target.config.validate.length > 0 ? 1 : threads + 1;
  await Promise.all(Array.from({ length: Math.min(lanes, orders.length) }, lane));
  switchReady();
  await switching;
  run.stopping.throwIfAborted();
}

async function prepare(run: RunState, order: Order): Promise<Staged | undefined> {
  const { report, target } = run;
  let staged: Staged | undefined;
  try {
    const inputs = await resolve(run, order);
    const live = run.ledger().live.get(order.name);
    if (live?.fingerprint === inputs.fingerprint && order.reason !== 'repair') {
      if (order.reason === 'pin') tell(run, order, 'held', pinned(order));
      else tell(run, order, 'unchanged');
      return undefined;
    }
    checkWay(run, order.name);
    if (run.dryRun) {
      await rehearse(run, inputs);
      tell(run, order, live ? 'updated' : 'created', { commit: inputs.layers[0]?.commit });
      return undefined;
    }

    const earlier = earlierEntry(run, inputs);
    const wasLive = earlier !== undefined || order.reason === 'repair';
    if (!wasLive) await checkBeforeStaging(run, inputs);
    const tree = (staged = await report.time('stage', () => stage(run, inputs, earlier)));
    if (!wasLive && target.config.validate.length > 0) await report.time('validate', () => validate(run, inputs, tree));
    return staged;
  } catch (error) {
    await giveUp(run, order, staged, error);
    return undefined;
  }
}

async function resolve(run: RunState, order: Order): Promise<Inputs> {
  for (const healed = new Set<string>(); ;) {
    try {
      return inputsOf(run.target, order, await order.layers());
    } catch (error) {
      await healOrThrow(run, error, healed);
    }
  }
}

async function switchBatch(run: RunState, batch: readonly (readonly [Order, Staged])[]): Promise<void> {
  const { report, supply } = run;
  const { store } = run.target;
  if (batch.length === 0) return;
  try {
    await seal(
      store,
      supply,
      batch.map(([, staged]) => staged),
    );
  } catch (error) {
    for (const [order, staged] of batch) await giveUp(run, order, staged, error);
    return;
  }
  const afterwards: (() => void)[] = [];
  for (const [order, staged] of batch) {
    try {
      const old = switchOne(run, staged);
      tell(run, order, old ? 'updated' : 'created', { live_at: new Date().toISOString() });
      afterwards.push(() => {
        warnOfLargeFiles(run, old, staged);
        noteLive(store, order.name, staged.generation);
        addHistory(store, old, staged.generation);
      });
    } catch (error) {
      await giveUp(run, order, staged, error);
    }
  }
  try {
    await flush(store.dir, [store.dir]);
    for (const step of afterwards) step();
  } catch (error) {
    report.fail(toProblem(error));
  }
}

async function giveUp(run: RunState, order: Order, staged: Staged | undefined, error: unknown): Promise<void> {
  tell(run, order, 'failed', { ...toProblem(error), commit: order.firstLayer()?.commit });
  // Its content may be in the store.
  if (staged || toProblem(error).code === 'disk_full') run.ledger().told.garbage = true;
  // What cannot be removed now is garbage to a later run.
  if (staged) await removeGeneration(run.target.store, staged.generation.id, staged.manifest.count).catch(() => {});
}

type Details = {
  readonly commit?: string;
  readonly live_at?: string;
  readonly code?: string;
  readonly message?: string;
};

export function tell(run: RunState, order: Order, action: Action, { commit, ...details }: Details = {}): void {
  const live = run.ledger().live.get(order.name);
  run.report.set({
    name: order.name,
    branch: order.branch,
    action,
    commit: commit ?? (action === 'failed' ? null : (live?.commit ?? null)),
    generation: live?.id ?? null,
    remote: (order.firstLayer() ?? live?.layers[0])?.remote,
    ...details,
  });
}

function pinned({ name }: Order): Details {
  return { code: 'pinned', message: `It is pinned. Run "gitroots unpin ${name}" to follow its branch again.` };
}
