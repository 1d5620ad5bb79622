import * as fs from 'node:fs';
import { storePath } from './layout.js';
import type { Store } from './store.js';

// Salt keys its hash cache on mtime alone, so each content gets an mtime of its own, counted in microseconds.

const steps = new WeakMap<Store, number>();

/** Later than any issued before, by a step that this file system can tell. */
export function nextMtime(store: Store): number {
  let step = steps.get(store);
  if (step === undefined) steps.set(store, (step = smallestStep(storePath(store.dir, 'probe'))));
  const next = Math.ceil(Math.max(store.catalog.latestMtime + step, Date.now() * 1000) / step) * step;
  return (store.catalog.latestMtime = next);
}

export function mtimeOf(stats: fs.Stats): number {
  return Math.round(stats.mtimeMs * 1000);
}

/** For `utimes`, which cuts a fraction down to whole microseconds: the half keeps rounding from losing one. */
export function asSeconds(mtime: number): number {
  return (mtime + 0.5) / 1e6;
}

/** The time that gives another file the same mtime. Rounding would add to the half, and look like an edit. */
export function timeToCopy(path: string): number {
  return asSeconds(Number(fs.statSync(path, { bigint: true }).mtimeNs / 1000n));
}

/** Some versions of Node pass that half on. */
export function sameMtime(a: number, b: number): boolean {
  return Math.abs(a - b) <= 1;
}

function smallestStep(probe: string): number {
  const fd = fs.openSync(probe, 'w', 0o600);
  try {
    const kept = (step: number): boolean => {
      const mtime = 1_700_000_000_000_000 + step;
      fs.futimesSync(fd, asSeconds(mtime), asSeconds(mtime));
      return sameMtime(mtimeOf(fs.fstatSync(fd)), mtime);
    };
    return [10, 10_000, 1_000_000].find(kept) ?? 2_000_000;
  } finally {
    fs.closeSync(fd);
    fs.rmSync(probe);
  }
}
