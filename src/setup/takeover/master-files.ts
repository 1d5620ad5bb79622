import { existsSync, readFileSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Config } from '../../config/schema.js';
import { makeFolder, writeAtomically } from '../../system/files.js';
import { shellWord } from '../../system/shell-quote.js';
import type { Edit } from '../../targets/takeover.js';

/** Each file is below it by its whole path. Beside the original, a master might read it as config. */
export const backupsOf = ({ file }: Config): string => join(dirname(file), 'before-setup');

/** Keeps a copy, changes the file, and gives a function that undoes both. */
export function editFile({ path, text }: Edit, config: Config): () => void {
  const [backup, old] = [join(backupsOf(config), path), readFileSync(path)];
  makeFolder(backupsOf(config), { mode: 0o700 });
  makeFolder(dirname(backup));
  writeAtomically(backup, old, { durable: true });
  // In place, so that its owner, mode, ACL and SELinux label stay.
  writeFileSync(path, text);
  return () => {
    writeFileSync(path, old);
    rmSync(backup);
  };
}

/** Shell commands that put back every file that setup has changed, in this run or an earlier one. */
export function restoreCommands(config: Config): string[] {
  const folder = backupsOf(config);
  return (existsSync(folder) ? readdirSync(folder, { recursive: true, encoding: 'utf8' }) : [])
    .filter((path) => statSync(join(folder, path)).isFile())
    .map((path) => `cp ${shellWord(join(folder, path))} ${shellWord(`/${path}`)}`);
}
