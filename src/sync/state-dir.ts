import { join } from 'node:path';
import { saveOutline } from '../config/outline.js';
import type { Config } from '../config/schema.js';
import { checkFormat, formatVersion } from '../store/layout.js';
import { makeFolder, writeAtomically } from '../system/files.js';

const outlined = new WeakSet<Config>();

export function prepareStateDir(config: Config): void {
  const exists = checkFormat(config.state_dir);
  if (!exists) {
    makeFolder(config.state_dir, { mode: 0o700 });
    writeAtomically(join(config.state_dir, 'format'), `${formatVersion}\n`);
  }
  if (exists && outlined.has(config)) return;
  try {
    saveOutline(config);
    outlined.add(config);
  } catch {
    // It only makes `status` quicker, and a full disk must not stop a rollback for that.
  }
}
