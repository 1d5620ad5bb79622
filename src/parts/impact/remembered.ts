import { rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { ifExists, listFolder, makeFolder, readJson, writeAtomically } from '../../system/files.js';
import type { Summary } from './summary.js';

/** Data from outside git, such as an ext_pillar's, changes without notice. */
const lifeMs = 3_600_000;

/** Results by the digest of all that they depend on. Opening it drops the old ones. */
export function openRemembered(stateDir: string, target: string) {
  const folder = join(stateDir, 'impact', target, 'results');
  makeFolder(folder, { mode: 0o700 });
  for (const file of listFolder(folder).map((name) => join(folder, name))) {
    const age = Date.now() - (ifExists(() => statSync(file).mtimeMs) ?? 0);
    if (Math.abs(age) > lifeMs) rmSync(file, { force: true });
  }
  return {
    get: (key: string) => readJson<Summary>(join(folder, key)),
    set: (key: string, summary: Summary) =>
      writeAtomically(join(folder, key), JSON.stringify(summary), { mode: 0o600 }),
  };
}
