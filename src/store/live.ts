import { existsSync, lstatSync, readdirSync, readlinkSync, realpathSync } from 'node:fs';
import { directoryOf } from '../plan/naming.js';
import { ifExists, readJson } from '../system/files.js';
import type { Generation } from './generation.js';
import { generationPath, recordPath, storeName } from './layout.js';

/** What has a name in `<dir>`. */
export type Occupant =
  | { readonly kind: 'live'; readonly generation: Generation }
  /** Our link, but not to a whole generation of that environment. */
  | { readonly kind: 'broken'; readonly id: string }
  | { readonly kind: 'foreign'; readonly isLink: boolean };

/** The live generations, by environment. */
export function readLive(dir: string): Map<string, Generation> {
  return liveOf(readOccupants(dir));
}

export function liveOf(occupants: ReadonlyMap<string, Occupant>): Map<string, Generation> {
  const live = new Map<string, Generation>();
  for (const occupant of occupants.values()) {
    if (occupant.kind === 'live') live.set(occupant.generation.environment, occupant.generation);
  }
  return live;
}

/** By directory name. Records never change, so those in `earlier` are not read again. */
export function readOccupants(dir: string, earlier?: ReadonlyMap<string, Occupant>): Map<string, Occupant> {
  const occupants = new Map<string, Occupant>();
  for (const entry of ifExists(() => readdirSync(dir, { withFileTypes: true })) ?? []) {
    if (entry.name === storeName) continue;
    const occupant = entry.isSymbolicLink() ? readLink(dir, entry.name, earlier?.get(entry.name)) : notALink;
    if (occupant !== undefined) occupants.set(entry.name, occupant);
  }
  return occupants;
}

export function readOccupant(dir: string, name: string): Occupant | undefined {
  const stats = ifExists(() => lstatSync(`${dir}/${name}`, { throwIfNoEntry: false }));
  return stats && (stats.isSymbolicLink() ? readLink(dir, name, undefined) : notALink);
}

export function readRecord(dir: string, id: string): Generation | undefined {
  return readJson<Generation>(recordPath(dir, id));
}

const notALink: Occupant = { kind: 'foreign', isLink: false };

function readLink(dir: string, name: string, earlier: Occupant | undefined): Occupant | undefined {
  const path = `${dir}/${name}`;
  const target = ifExists(() => readlinkSync(path));
  if (target === undefined) return undefined;
  const [, home, rest] = /^(.*\/)?\.gitroots\/(.*)$/s.exec(target) ?? [];
  // An absolute link into another `dir`'s store is somebody's alias, unless it dangles: then `dir` has been moved.
  const here = home === undefined || home === './' || home === `${dir}/`;
  if (rest === undefined || (!here && existsSync(path) && !existsSync(`${dir}/${storeName}/${rest}`))) {
    return { kind: 'foreign', isLink: true };
  }
  const id = /^generations\/([A-Za-z0-9-]+)\/?$/.exec(rest)?.[1] ?? '';
  // After a copy of `dir`, an absolute link still leads into the original.
  if (id === '' || !existsSync(path) || (!here && realpathSync(path) !== realpathSync(generationPath(dir, id))))
    return { kind: 'broken', id };
  if (earlier?.kind === 'live' && earlier.generation.id === id) return earlier;
  const generation = readRecord(dir, id);
  const whole = generation?.id === id && directoryOf(generation.environment) === name;
  return whole ? { kind: 'live', generation } : { kind: 'broken', id };
}
