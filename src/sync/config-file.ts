import { readdirSync, realpathSync, rmSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { digest } from '../system/digest.js';
import { ifExists, makeFolder, readText, writeAtomically } from '../system/files.js';
import type { Target } from './target.js';

/** The last config file that the master is known to have started with. */
export function readGoodConfig({ store }: Target): string | undefined {
  return readText(join(store.stateFolder, 'good-config'));
}

export function saveGoodConfig({ store }: Target, text: string): void {
  makeFolder(store.stateFolder, { mode: 0o700 });
  writeAtomically(join(store.stateFolder, 'good-config'), text);
}

/** The same for two texts that the master reads alike. */
export function meaningDigest({ master }: Target, text = ''): string {
  return digest(master.meaningOf?.(text) ?? text);
}

export function writeConfigFile({ store }: Target, file: string, text: string): void {
  // Through a symlink: an unprivileged daemon may own the file, but not master.d.
  const path = ifExists(() => realpathSync(file)) ?? file;
  makeFolder(dirname(path));
  for (const name of readdirSync(dirname(path))) {
    if (name.startsWith(`.${basename(path)}.`) && /\.\d+\.tmp$/.test(name))
      rmSync(join(dirname(path), name), { force: true });
  }
  writeAtomically(path, text, { owner: store.owner, durable: true });
}
