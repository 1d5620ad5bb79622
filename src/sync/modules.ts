import { dirname, join } from 'node:path';
import { makeFolder, readText, writeAtomically } from '../system/files.js';
import type { Target } from './target.js';

/** Writes those of the master's modules that are missing or were edited. */
export function installModules({ master: { modules }, store: { owner } }: Target): void {
  if (modules === undefined) return;
  const makeOwned = (folder: string): void => {
    if (folder !== dirname(modules.folder)) makeOwned(dirname(folder));
    makeFolder(folder, { owner });
  };
  for (const [name, text] of Object.entries(modules.files)) {
    const path = join(modules.folder, name);
    if (readText(path) === text) continue;
    makeOwned(dirname(path));
    writeAtomically(path, text, { owner, durable: true });
  }
}
