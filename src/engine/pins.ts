import { liveIn, pinsOf, setPin, type Pin } from '../store/index.js';
import { locked, type Context } from '../sync/context.js';
import type { Runner } from '../sync/runner.js';
import { UsageError } from '../system/errors.js';
import { findVersion, previousIn } from './find-version.js';
import type { RollbackTask } from './queue.js';

/** Hears that an operator has pinned or unpinned an environment. */
export type OnPin = (environment: string, pin: Pin | undefined) => void;

export async function rollback(runner: Runner, task: RollbackTask, onPin: OnPin): Promise<void> {
  const { environment } = task;
  const context = runner.context();
  const { store } = context.target;
  const pin = await findPin(task, { ...context, session: context.session.urgent() });
  // Pinned before the switch: if we die in between, the next run finishes the rollback, and does not undo it.
  const before = await locked(context, () => setPin(store, environment, pin));
  await runner.sync({ hints: [], only: new Set([environment]), fetch: 'none' });
  // Somebody may have pinned or unpinned it since.
  const isOurs = (): boolean => JSON.stringify(pinsOf(store).get(environment)) === JSON.stringify(pin);
  if (runner.report.results.get(environment)?.action === 'failed')
    await locked(context, () => isOurs() && setPin(store, environment, before));
  else if (isOurs()) onPin(environment, pin);
}

export async function unpin(runner: Runner, environment: string, onPin: OnPin): Promise<void> {
  const context = runner.context();
  const { store } = context.target;
  if (await locked(context, () => setPin(store, environment, undefined))) onPin(environment, undefined);
  else if (liveIn(store, environment)) context.warn({ code: 'not_pinned', message: 'It was not pinned.', environment });
  else
    throw new UsageError('not_pinned', `${environment} is neither live nor pinned. "gitroots status" lists what is.`);
  await runner.sync({ hints: [], only: new Set([environment]), fetch: 'all' });
}

/** Takes over a pin, or its removal, that was decided elsewhere. */
export async function adoptPin(runner: Runner, environment: string, pin: Pin | undefined): Promise<void> {
  const context = runner.context();
  await locked(context, () => setPin(context.target.store, environment, pin));
  await runner.sync({ hints: [], only: new Set([environment]), fetch: pin ? 'none' : 'all' });
}

/** The pin that takes an environment to `to`, a generation or a commit, or else to its previous generation. */
async function findPin({ environment: name, to, history, by }: RollbackTask, context: Context): Promise<Pin> {
  const version = to === undefined ? previousIn(history) : await findVersion(context, name, history, to);
  if (version === undefined)
    throw new UsageError('no_previous', `${name} has no earlier generation. Name a commit with --to.`);
  const { branch, layers } = version;
  const pinned_at = new Date().toISOString();
  return { branch, commit: layers[0]?.commit ?? '', layers, pinned_at, ...(by && { pinned_by: by.name }) };
}
