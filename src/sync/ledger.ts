import type { Generation } from '../store/generation.js';
import { liveOf, type Occupant } from '../store/live.js';
import { openPins, type Pins } from '../store/pins.js';
import type { Target } from './target.js';
import { openTold, type ToldFile } from './told.js';

/** A target's state on disk, read once a run under the lock, and kept up to date by the steps. */
export interface Ledger extends ToldFile {
  /** By directory. */
  readonly occupants: Map<string, Occupant>;
  /** By environment. */
  readonly live: Map<string, Generation>;
  readonly pins: Pins;
}

export function readLedger(target: Target, readOnly: boolean): Ledger {
  const { store } = target;
  const toldFile = openTold(store);
  const occupants = new Map(target.listing.current());
  for (const [name, occupant] of occupants) {
    // Somebody has pointed the link back at an old generation, which the master may have cached in its old form.
    if (occupant.kind === 'live' && toldFile.told.released.has(occupant.generation.id)) {
      occupants.set(name, { kind: 'broken', id: occupant.generation.id });
    }
  }
  return { ...toldFile, occupants, live: liveOf(occupants), pins: openPins(store, !readOnly) };
}
