import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { directoryOf } from '../plan/naming.js';
import type { Generation, Home } from '../store/index.js';
import type { Problem } from '../system/errors.js';
import { listFolder, makeFolder, readJson, writeAtomically } from '../system/files.js';
import { plainMessage } from './report.js';

// An `after` command is not retried, so its failure stands until its environment deploys again. A repair is no deploy,
// and keeps the fingerprint.

interface Saved {
  readonly fingerprint: string;
  readonly errors: readonly Problem[];
}

/** In the environment's lane. `live` is absent once the environment is removed. */
export function saveAfterFailures(home: Home, name: string, live: Generation | undefined, errors: readonly Problem[]) {
  const file = join(folderOf(home), directoryOf(name));
  try {
    if (live === undefined || errors.length === 0) return rmSync(file, { force: true });
    const plain = errors.map((error) => ({ ...error, message: plainMessage(error.message) }));
    makeFolder(folderOf(home), { mode: 0o700 });
    writeAtomically(file, JSON.stringify({ fingerprint: live.fingerprint, errors: plain }), { mode: 0o600 });
  } catch {
    // The run reports the failure all the same, and a full disk must not have the commands run again.
  }
}

/** Gives the failures of each of a target's live generations, for `status`. */
export function afterFailuresIn(home: Home, target: string): (live: Generation) => Problem[] {
  const listed = new Set(listFolder(folderOf(home)));
  return ({ environment, fingerprint }) => {
    const name = directoryOf(environment);
    const saved = listed.has(name) ? readJson<Saved>(join(folderOf(home), name)) : undefined;
    if (saved?.fingerprint !== fingerprint) return [];
    return saved.errors.map((error) => ({ ...error, target, message: `${target}/${environment}: ${error.message}` }));
  };
}

function folderOf({ stateFolder }: Home): string {
  return join(stateFolder, 'after-failures');
}
