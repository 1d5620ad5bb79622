import { sharedPool } from '../../store/content.js';
import { collectContent, collectLeftovers } from '../../store/garbage.js';
import { listGenerations, removeGeneration } from '../../store/generations.js';
import { readRecord } from '../../store/live.js';
import { dropSpares, makeSpare, worthASpare } from '../../store/spares.js';
import { wakeBy, type RunState } from '../run-state.js';

/** Starts the grace of replaced generations, and removes those that neither grace nor `keep` holds any longer. */
export async function expire(run: RunState): Promise<void> {
  const { store, config } = run.target;
  const ledger = run.ledger();
  const { told, live, occupants } = ledger;
  const now = Date.now();
  const linked = [...occupants.values()].map((one) =>
    one.kind === 'live' ? one.generation.id : 'id' in one ? one.id : '',
  );
  const inUse = new Set([...linked, ...told.environments.values(), ...told.announced.values()]);
  const onDisk = listGenerations(store);
  const doomed: string[] = [];
  for (const id of told.released.keys()) if (!onDisk.has(id)) told.released.delete(id);
  for (const [id, hasRecord] of onDisk) {
    if (inUse.has(id) || told.released.has(id)) continue;
    const { environment, fingerprint = '' } = (hasRecord ? readRecord(store.dir, id) : undefined) ?? {};
    if (environment === undefined) doomed.push(id);
    // Grace counts from the moment that the master has let go.
    else if (!told.restart?.forCode && told.environments.get(environment) === live.get(environment)?.id) {
      told.released.set(id, [environment, now, fingerprint]);
    }
  }
  // Repairs make generations that are alike, and those must not push out the ones that a rollback needs.
  const kept = new Map<string, Set<string | undefined>>();
  for (const [id, [environment, at, fingerprint]] of [...told.released].sort(([a], [b]) => (a < b ? 1 : -1))) {
    const versions = kept.get(environment) ?? new Set([live.get(environment)?.fingerprint]);
    const isKept = !versions.has(fingerprint) && versions.size <= config.keep && told.environments.has(environment);
    kept.set(environment, versions.add(fingerprint));
    if (isKept || inUse.has(id)) continue;
    if (now >= at + config.grace * 1000) doomed.push(id);
    else wakeBy(run, at + config.grace * 1000);
  }
  if (doomed.length > 0) told.garbage = true;
  for (const id of doomed) {
    run.stopping.throwIfAborted();
    await removeGeneration(store, id);
    told.released.delete(id);
  }
  // It reads every manifest, so it is no work for a push.
  if (run.request.task?.type === 'tidy' || (run.full && told.garbage)) {
    await collectContent(store);
    await collectLeftovers(store, new Set(occupants.keys()));
    run.supply.forget();
    told.garbage = false;
  }
  ledger.save();
}

/** Gets a tree ready for the next push: one for each protected environment, and one for all the others. */
export async function prepareSpares(run: RunState): Promise<void> {
  const { store } = run.target;
  const live = [...run.ledger().live.values()];
  const likely = [
    ...(run.full ? [] : run.switched.map(({ generation }) => generation)),
    ...live.filter(({ isDefault, pool }) => isDefault || pool === sharedPool),
  ];
  await dropSpares(store, new Set(live.map(({ pool }) => pool)));
  const tried = new Set<string>();
  for (const { pool, manifest: id } of likely) {
    // A push that is waiting already would gain nothing.
    if (run.stopping.aborted || run.queue.withPushes()) return;
    if (store.spares.has(pool) || tried.has(pool)) continue;
    tried.add(pool);
    const manifest = store.catalog.manifest(id);
    // A spare is only a short cut. Whatever stops it, such as an edited file, is for a sweep or the next build to find.
    if (manifest && manifest.count >= worthASpare) await makeSpare(store, run.supply, pool, manifest).catch(() => {});
  }
}
