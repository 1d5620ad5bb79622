import { directoryOf, hasHandedOver } from '../plan/naming.js';
import type { Generation } from './generation.js';
import { lastLive } from './last-live.js';
import { liveOf, readOccupant, type Occupant } from './live.js';
import { readMasterState, type MasterState } from './master-state.js';
import { pinsOf, type Pin } from './pins.js';
import type { Store } from './store.js';
import type { Home } from './twin-file.js';

/** A target's state on disk at one moment. It needs no lock, as a switch checks again what it relies on. */
export interface Snapshot {
  /** By directory. */
  readonly occupants: ReadonlyMap<string, Occupant>;
  /** By environment, like the next two. */
  readonly live: ReadonlyMap<string, Generation>;
  /** Those that the master knows of, but whose link or generation is gone, with what was live if that is known. */
  readonly lost: ReadonlyMap<string, Generation | undefined>;
  readonly pins: ReadonlyMap<string, Pin>;
  readonly master: MasterState;
}

export function readSnapshot(store: Store): Snapshot {
  const master = readMasterState(store);
  const occupants = new Map(store.listing.current());
  for (const [name, occupant] of occupants) {
    if (isRevived(occupant, master)) occupants.set(name, { kind: 'broken', id: linkOf(occupant) ?? '' });
  }
  const live = liveOf(occupants);
  return { occupants, live, lost: findLost(store, master, live), pins: pinsOf(store), master };
}

/** What has one environment's name now. */
export function occupantOf(store: Store, environment: string): Occupant | undefined {
  const master = readMasterState(store);
  const occupant = readOccupant(store.dir, directoryOf(environment));
  return occupant && isRevived(occupant, master) ? { kind: 'broken', id: linkOf(occupant) ?? '' } : occupant;
}

export function liveIn(store: Store, environment: string): Generation | undefined {
  const occupant = occupantOf(store, environment);
  return occupant?.kind === 'live' && occupant.generation.environment === environment ? occupant.generation : undefined;
}

/** The generation that a link of ours names, whole or not. */
export function linkOf(occupant: Occupant | undefined): string | undefined {
  return occupant?.kind === 'live' ? occupant.generation.id : occupant?.kind === 'broken' ? occupant.id : undefined;
}

/** `before` was read before the links. An environment that was pruned in between is not lost, so it is read again. */
export function findLost(home: Home, before: MasterState, live: ReadonlyMap<string, unknown>): Snapshot['lost'] {
  const missing = [...before.environments].filter(
    ([name, id]) => id !== '' && !live.has(name) && !hasHandedOver(name, live),
  );
  const now = missing.length > 0 ? readMasterState(home) : before;
  const lost = missing.filter(([name, id]) => now.environments.get(name) === id && !now.leaving.includes(name));
  return new Map(lost.map(([name, id]) => [name, lastLive(home, name, id)]));
}

/** Somebody has pointed the link back at an old generation, which the master may have cached in its old form. */
function isRevived(occupant: Occupant, { released }: MasterState): boolean {
  return occupant.kind === 'live' && released.has(occupant.generation.id);
}
