import { rmSync } from 'node:fs';
import type { Generation } from './generation.js';
import { listGenerations } from './generations.js';
import { readHistory } from './history.js';
import { recordPath } from './layout.js';
import { readRecord } from './live.js';
import { changeMasterState, type Released } from './master-state.js';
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
  const [now, uptime] = [Date.now(), Number(process.hrtime.bigint() / 1_000_000n)];
  const linked = new Set([...occupants.values()].map(linkOf));
  // One that another process had sealed may have gone live since it was searched.
  for (const id of store.searched) if (linked.has(id) || master.released.has(id)) store.searched.delete(id);
  const inUse = new Set([...linked, ...master.environments.values(), ...master.announced.values(), ...store.building]);
  const onDisk = listGenerations(store);
  const [expired, unfinished]: [string[], string[]] = [[], []];
  let dueAt = Infinity;
  changeMasterState(store, (state) => {
    const { released, environments } = state;
    for (const id of released.keys()) if (!onDisk.has(id)) released.delete(id);
    const replaced: Generation[] = [];
    for (const [id, hasRecord] of onDisk) {
      if (inUse.has(id) || released.has(id)) continue;
      const generation = hasRecord ? readRecord(store.dir, id) : undefined;
      if (generation === undefined) unfinished.push(id);
      else if (store.searched.has(id)) replaced.push(generation);
    }
    for (const { id, environment, fingerprint } of oldestFirst(store, replaced)) {
      // Grace counts from the moment that the master has let go.
      if (state.restart?.forCode || environments.get(environment) !== live.get(environment)?.id) continue;
      released.set(id, [environment, now, fingerprint, uptime]);
      store.searched.delete(id);
    }
    // Repairs make generations that are alike, and those must not push out the ones that a rollback needs.
    const kept = new Map<string, Set<string | undefined>>();
    for (const [id, since] of [...released].reverse()) {
      const [environment, , fingerprint] = since;
      const versions = kept.get(environment) ?? new Set([live.get(environment)?.fingerprint]);
      const isKept = !versions.has(fingerprint) && versions.size <= keep && environments.has(environment);
      kept.set(environment, versions.add(fingerprint));
      if (isKept || inUse.has(id)) continue;
      const left = grace * 1000 - ageOf(since, now, uptime);
      if (left > 0) {
        dueAt = Math.min(dueAt, now + left);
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

/** By their history, not by their ids: those hold the time, and the clock may have been set back. */
function oldestFirst({ dir }: Store, generations: readonly Generation[]): Generation[] {
  const groups = new Map<string, Generation[]>();
  for (const one of generations) groups.set(one.environment, [...(groups.get(one.environment) ?? []), one]);
  return [...groups].flatMap(([environment, group]) => {
    const history = group.length > 1 ? readHistory(dir, environment).reverse() : [];
    const placeOf = ({ id }: Generation): number => history.findIndex(({ generation }) => generation === id);
    return group.sort((a, b) => placeOf(a) - placeOf(b));
  });
}

/** Nobody can set the uptime, but it starts again with the machine. So the lower of the two ages counts. */
function ageOf([, at, , since = Infinity]: Released, now: number, uptime: number): number {
  const ages = [now - at, uptime - since].filter((age) => age >= 0);
  return ages.length > 0 ? Math.min(...ages) : 0;
}
