import { rmSync } from 'node:fs';
import { listGenerations } from './generations.js';
import { recordPath } from './layout.js';
import { readRecord } from './live.js';
import { changeMasterState } from './master-state.js';
import { linkOf, readSnapshot } from './snapshot.js';
import type { Store } from './store.js';

export interface Retention {
  /** How many replaced generations of an environment stay. */
  readonly keep: number;
  /** In seconds. */
  readonly grace: number;
}

export interface Expiry {
  /** Generations that have lost their record. Their trees are for the caller to remove. */
  readonly expired: readonly string[];
  /** Trees with no whole record. Another process may be building them. */
  readonly unfinished: readonly string[];
  /** When the next grace ends. */
  readonly dueAt: number;
}

/** Under the lock. Starts the grace of replaced generations, and ends those that neither grace nor `keep` holds. */
export function expire(store: Store, { keep, grace }: Retention): Expiry {
  const { live, occupants, master } = readSnapshot(store);
  const now = Date.now();
  const inUse = new Set([
    ...[...occupants.values()].map(linkOf),
    ...master.environments.values(),
    ...master.announced.values(),
    ...store.building,
  ]);
  const onDisk = listGenerations(store);
  const [expired, unfinished]: [string[], string[]] = [[], []];
  let dueAt = Infinity;
  changeMasterState(store, (state) => {
    const { released, environments } = state;
    for (const id of released.keys()) if (!onDisk.has(id)) released.delete(id);
    for (const [id, hasRecord] of onDisk) {
      if (inUse.has(id) || released.has(id)) continue;
      const { environment, fingerprint = '' } = (hasRecord ? readRecord(store.dir, id) : undefined) ?? {};
      if (environment === undefined) unfinished.push(id);
      // Grace counts from the moment that the master has let go.
      else if (!state.restart?.forCode && environments.get(environment) === live.get(environment)?.id) {
        released.set(id, [environment, now, fingerprint]);
      }
    }
    // Repairs make generations that are alike, and those must not push out the ones that a rollback needs.
    const kept = new Map<string, Set<string | undefined>>();
    for (const [id, [environment, at, fingerprint]] of [...released].sort(([a], [b]) => (a < b ? 1 : -1))) {
      const versions = kept.get(environment) ?? new Set([live.get(environment)?.fingerprint]);
      const isKept = !versions.has(fingerprint) && versions.size <= keep && environments.has(environment);
      kept.set(environment, versions.add(fingerprint));
      if (isKept || inUse.has(id)) continue;
      if (now < at + grace * 1000) {
        dueAt = Math.min(dueAt, at + grace * 1000);
        continue;
      }
      rmSync(recordPath(store.dir, id), { force: true });
      released.delete(id);
      expired.push(id);
    }
    if (expired.length + unfinished.length > 0) state.garbage = true;
  });
  return { expired, unfinished, dueAt };
}
