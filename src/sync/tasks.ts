import { UsageError } from '../system/errors.js';
import type { Pin } from '../store/pins.js';
import { configDrift, findDrift, looksEdited, reportDrift } from './drift.js';
import type { VerifyOptions } from '../engine/engine.js';
import { repairOrder } from './orders.js';
import { withPushesAhead } from './overtaking.js';
import { rollbackPin } from './pinning.js';
import { sync, tellMaster } from './pipeline.js';
import type { RunState } from './run-state.js';
import { deploy } from './steps/deploy.js';
import { fetchSources } from './steps/fetch.js';
import { makePlan } from './steps/plan.js';

/** Does what a request asks for. It ends with the lock held, unless it throws. */
export async function perform(run: RunState): Promise<void> {
  const { task } = run.request;
  if (task?.type === 'unpin') await fetchSources(run);
  if (task !== undefined) await run.lock();
  switch (task?.type) {
    case undefined:
      await sync(run);
      break;
    case 'rollback':
      await rollback(run, task.environment, task.to);
      break;
    case 'unpin':
      await unpin(run, task.environment);
      break;
    case 'adopt-pin':
      run.ledger().pins.set(task.environment, task.pin);
      await sync(run, new Set([task.environment]));
      break;
    case 'verify':
      return verify(run, task);
    case 'tidy':
      return;
  }
  reportDrift(run, 0);
  if (await run.report.time('verify', () => looksEdited(run))) await verify(run, { depth: 'stat', repair: true });
}

async function rollback(run: RunState, environment: string, to: string | undefined): Promise<void> {
  const { pins } = run.ledger();
  const before = pins.all.get(environment);
  const pin = await rollbackPin(run, environment, to);
  // Pinned before the switch: if we die in between, the next run finishes the rollback, and does not undo it.
  pins.set(environment, pin);
  await sync(run, new Set([environment]));
  const failed = [...run.report.results.values()].some(
    ({ name, action }) => name === environment && action === 'failed',
  );
  if (failed) pins.set(environment, before);
  else tellOfPin(run, environment, pin);
}

async function unpin(run: RunState, environment: string): Promise<void> {
  const { pins, live } = run.ledger();
  if (pins.all.has(environment)) {
    pins.set(environment, undefined);
    tellOfPin(run, environment, undefined);
  } else if (live.has(environment)) {
    run.report.warn({ code: 'not_pinned', message: 'It was not pinned.', environment });
  } else {
    throw new UsageError('not_pinned', `${environment} is neither live nor pinned. "gitroots status" lists what is.`);
  }
  await sync(run, new Set([environment]));
}

function tellOfPin({ events, target }: RunState, environment: string, pin: Pin | undefined): void {
  events.emit('pin', { target: target.name, environment, pin });
}

async function verify(run: RunState, options: Pick<VerifyOptions, 'depth' | 'repair'>): Promise<void> {
  const { report, target } = run;
  const switchedBefore = run.switched.length;
  const find = () => report.time('verify', () => findDrift(run, options));
  const damage = await (options.depth === 'links' ? find() : withPushesAhead(run, [], find));
  const kind = configDrift(run);
  if (options.repair && (damage.size > 0 || kind)) {
    // What was live comes back, not the branch's tip, which may have failed its checks. A push may have replaced it.
    const { live } = run.ledger();
    const repairs = [...damage].flatMap(([name, generation]) =>
      generation ? repairOrder(run, live.get(name) ?? generation) : [],
    );
    const only = new Set([...damage].flatMap(([name, generation]) => (generation ? [] : name)));
    const plan = await makePlan(run, await fetchSources(run), { only });
    await deploy(run, [...repairs, ...plan.orders]);
    await tellMaster(run, plan);
  } else if (kind && target.configFile !== undefined) {
    report.drift.push({ target: target.name, path: target.configFile, kind, repaired: false });
  }
  reportDrift(run, switchedBefore);
}
