import type { Generation } from './generation.js';
import { listGenerations } from './generations.js';
import { readRecord } from './live.js';
import { linkOf, readSnapshot } from './snapshot.js';
import type { Store } from './store.js';

/**
 * The generations that were replaced or removed, and have yet to be searched for hand edits. Each stays on disk until its
 * id is in `store.searched`, so the search that a killed run has left undone is made by a later one.
 */
export function unsearchedGenerations(store: Store): Generation[] {
  const { occupants, master } = readSnapshot(store);
  const linked = new Set([...occupants.values()].map(linkOf));
  return [...listGenerations(store).keys()]
    .filter((id) => ![linked, master.released, store.building, store.searched].some((ids) => ids.has(id)))
    .flatMap((id) => readRecord(store.dir, id) ?? []);
}
