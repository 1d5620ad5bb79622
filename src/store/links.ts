import * as fs from 'node:fs';
import { join, relative } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { directoryOf } from '../plan/naming.js';
import { flush } from './flush.js';
import type { Generation } from './generation.js';
import { addHistory, type Cause } from './history.js';
import { noteLive } from './last-live.js';
import { generationPath, storePath } from './layout.js';
import { changeMasterState, readMasterState } from './master-state.js';
import { occupantOf } from './snapshot.js';
import type { Store } from './store.js';

export function linkPath(store: Store, environment: string): string {
  return join(store.dir, directoryOf(environment));
}

/** Under the lock. The switch is one rename, so a reader finds the old generation or the new one. */
export function switchTo(store: Store, generation: Generation): void {
  const { id, environment } = generation;
  const { leaving, released } = readMasterState(store);
  // Another process's clean-up may have taken it for a replaced one.
  if (released.has(id) || leaving.includes(environment)) {
    changeMasterState(store, (state) => {
      state.released.delete(id);
      state.leaving = state.leaving.filter((name) => name !== environment);
    });
  }
  const path = generationPath(store.dir, id);
  const fresh = storePath(store.dir, 'next');
  fs.rmSync(fresh, { force: true });
  fs.symlinkSync(store.absoluteLinks ? path : relative(store.dir, path), fresh);
  if (store.owner) fs.lchownSync(fresh, store.owner.uid, store.owner.gid);
  fs.renameSync(fresh, linkPath(store, environment));
}

/** Under the lock, after `switchTo`. */
export function recordSwitch(store: Store, old: Generation | undefined, generation: Generation): void {
  noteLive(store, generation.environment, generation);
  addHistory(store, old, generation);
}

const flushes = new WeakMap<Store, Promise<void>>();

/** Resolves once the switches so far would survive a power cut. Those made together share one flush. */
export function flushLinks(store: Store): Promise<void> {
  const start = (): Promise<void> => {
    flushes.delete(store);
    return flush(store.dir, [store.dir]);
  };
  const flushed = flushes.get(store) ?? setImmediate().then(start);
  flushes.set(store, flushed);
  return flushed;
}

/** Under the lock. Gives what was live in each. Those generations stay for their grace. */
export function removeEnvironments(store: Store, names: readonly string[], cause: Cause) {
  // Saved first, so that a link which a killed run has removed does not pass for a lost one.
  changeMasterState(store, (state) => names.forEach((name) => state.environments.set(name, '')), { durable: true });
  const removed = new Map<string, Generation | undefined>();
  for (const name of names) {
    const occupant = occupantOf(store, name);
    const generation = occupant?.kind === 'live' ? occupant.generation : undefined;
    // The directory may have passed to an environment with another name.
    if (generation && generation.environment !== name) continue;
    if (occupant && occupant.kind !== 'foreign') fs.unlinkSync(linkPath(store, name));
    noteLive(store, name, undefined);
    addHistory(store, generation, cause);
    removed.set(name, generation);
  }
  changeMasterState(store, (state) => (state.leaving = state.leaving.filter((name) => !names.includes(name))));
  return removed;
}
