import { rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { directoryOf } from '../plan/naming.js';
import { makeFolder, readJson, writeAtomically } from '../system/files.js';
import type { Generation } from './generation.js';
import { readRecord } from './live.js';
import type { Home } from './twin-file.js';

// Each live generation's record has a copy in `state_dir`, so that a deleted `.gitroots` can be built again as it was.

export function lastLive(home: Home, environment: string, id: string): Generation | undefined {
  return readRecord(home.dir, id) ?? readJson<Generation>(copyPath(home, environment));
}

/** Without a generation, the environment has been removed. */
export function noteLive(home: Home, environment: string, generation: Generation | undefined): void {
  const path = copyPath(home, environment);
  try {
    makeFolder(dirname(path), { mode: 0o700 });
    if (generation) writeAtomically(path, JSON.stringify(generation));
    else rmSync(path, { force: true });
  } catch {
    // It is only a copy: a full `state_dir` must not fail a switch that has happened.
  }
}

function copyPath({ stateFolder }: Home, environment: string): string {
  return join(stateFolder, 'live', directoryOf(environment));
}
