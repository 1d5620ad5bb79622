import { lchownSync, lstatSync } from 'node:fs';
import { join } from 'node:path';
import type { Config } from '../../config/schema.js';
import { storePath } from '../../store/index.js';
import { ifExists, listFolder } from '../../system/files.js';
import { mustRun } from '../must-run.js';

const isRoots = (path: string): boolean => ifExists(() => lstatSync(path))?.uid === 0;

/** What a run as root has left at the top of a folder of gitroots' own. */
export function leftByRoot(folder: string): string[] {
  return listFolder(folder).flatMap((name) => (isRoots(join(folder, name)) ? join(folder, name) : []));
}

/** As root: gives a user what earlier runs as root have left. It follows no link, and leaves a target with an `owner` alone. */
export async function reclaim({ state_dir, targets }: Config, uid: number): Promise<void> {
  const dirs = Object.values(targets).flatMap(({ dir, owner }) => (owner === undefined ? dir : []));
  // What was adopted keeps its owner, for the way back.
  const shelves = dirs.map((dir) => storePath(dir, 'adopted'));
  const stores = dirs.map((dir) => storePath(dir)).filter((store) => ifExists(() => lstatSync(store))?.isDirectory());
  const trees = [state_dir, ...stores].flatMap(leftByRoot).filter((path) => !shelves.includes(path));
  if (trees.length > 0) await mustRun('chown', '-RPh', '--from=0', String(uid), '--', ...trees);
  const made = dirs.filter((dir) => isRoots(storePath(dir)));
  for (const path of [state_dir, ...shelves, ...made, ...stores].filter(isRoots)) lchownSync(path, uid, -1);
}
