import { join } from 'node:path';
import type { Config } from '../config/schema.js';
import { checkFormat, formatVersion } from '../store/index.js';
import { makeFolder, writeAtomically } from '../system/files.js';

export function prepareStateDir({ state_dir }: Config): void {
  if (checkFormat(state_dir)) return;
  makeFolder(state_dir, { mode: 0o700 });
  writeAtomically(join(state_dir, 'format'), `${formatVersion}\n`);
}
