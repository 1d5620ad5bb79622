import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Config } from '../config/schema.js';
import { listFolder, makeFolder, readText, writeAtomically } from '../system/files.js';
import { pinsOf, type Pin } from './pins.js';
import { homeOf, type Home } from './twin-file.js';

// A target's state goes by its `dir`. Each folder in `state_dir` also names its target, so that a new `dir` can find the old.

/** The state of a `dir` that no target has. */
export interface FormerHome {
  readonly stateFolder: string;
  /** Whether it is known to have been this target's. If not, it may have been, under this name or another. */
  readonly isOwn: boolean;
  readonly pins: ReadonlyMap<string, Pin>;
}

/** Nothing once the home has been given this name by `nameHome`. */
export function findFormerHomes(config: Config, home: Home, target: string): FormerHome[] | undefined {
  if (nameIn(home.stateFolder) === target) return undefined;
  const inUse = new Set(Object.values(config.targets).map(({ dir }) => homeOf(config.state_dir, dir).stateFolder));
  const isNew = !existsSync(join(home.stateFolder, 'told.json'));
  const parent = dirname(home.stateFolder);
  return listFolder(parent).flatMap((folder) => {
    const stateFolder = join(parent, folder);
    const name = nameIn(stateFolder);
    const isOwn = name === target;
    if (inUse.has(stateFolder) || !(isOwn || (isNew && name !== ''))) return [];
    // Its `dir` may be gone, so only the copy in `state_dir` is read.
    return { stateFolder, isOwn, pins: pinsOf({ dir: stateFolder, stateFolder }) };
  });
}

/** An empty name says that its pins have been passed on. */
export function nameHome(stateFolder: string, target: string): void {
  makeFolder(stateFolder, { mode: 0o700 });
  writeAtomically(join(stateFolder, 'target'), target);
}

function nameIn(stateFolder: string): string | undefined {
  return readText(join(stateFolder, 'target'));
}
