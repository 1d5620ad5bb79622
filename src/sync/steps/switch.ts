import { directoryOf } from '../../plan/naming.js';
import { flushLinks, moveAside, occupantOf, readRecord, recordSwitch, switchTo } from '../../store/index.js';
import type { Generation, Staged } from '../../store/index.js';
import { toProblem } from '../../system/errors.js';
import { locked, type JobContext } from '../context.js';
import { requireCurrent } from '../current.js';
import { installModules } from '../modules.js';
import { Outdated, type Candidate, type Job, type Outcome } from '../values.js';
import { checkWay } from '../way.js';

/** Makes a staged generation live, if all is still as the job was planned. Once it has switched, it does not throw. */
export async function switchLive({ job, layers }: Candidate, staged: Staged, context: JobContext): Promise<Outcome> {
  const { builds, target, turn } = context;
  const { store } = target;
  const { generation } = staged;
  const failRun = (error: unknown): void => context.fail(toProblem(error));
  const flushing = { step: 'switch', waitingFor: 'the disk to flush' };
  turn.leave();
  await context.watch(flushing, () => builds.seal(staged, context.moreIsComing));

  const outcome = await locked(context, (): Outcome => {
    context.signal.throwIfAborted();
    const isBehind = requireCurrent(job, layers, context);
    // Another process's clean-up may have taken it for a replaced one.
    if (readRecord(store.dir, generation.id) === undefined) throw new Outdated();
    const before = occupantOf(store, job.name);
    const old = before?.kind === 'live' ? before.generation : undefined;
    if (before?.kind === 'foreign') clearWay(job, context);
    installModules(target);
    switchTo(store, generation);
    const switchedAt = new Date().toISOString();
    try {
      recordSwitch(store, old, generation);
    } catch (error) {
      failRun(error);
    }
    return { action: old ? 'updated' : 'created', live: generation, switchedAt, isBehind };
  });
  await flushLinks(store)
    .then(() => job.live && warnOfChange(job.live, staged, context))
    .catch(failRun);
  return outcome;
}

function clearWay({ name: environment, path }: Job, context: JobContext): void {
  const way = checkWay(context, environment);
  if (way === 'clear') return;
  const kept = moveAside(context.target.store, way, context.cause.id, directoryOf(environment), path);
  const code = way === 'adopted' ? 'adopted' : 'drift_repaired';
  context.warn({ code, message: `What was in its place is now at ${kept}.`, environment });
}

function warnOfChange(old: Generation, { manifest }: Staged, { target: { master, store }, warn }: JobContext): void {
  const before = master.reviewChange && store.catalog.manifest(old.manifest);
  const sizeOf = (id: string): number => store.catalog.stamp(id)?.size ?? 0;
  for (const problem of (before && master.reviewChange?.(before, manifest, sizeOf)) ?? [])
    warn({ ...problem, environment: old.environment });
}
