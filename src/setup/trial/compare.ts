import { lstatSync, readFileSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { ifExists, listFolder } from '../../system/files.js';

export interface Difference {
  /** A folder that only one side has ends in a slash, and stands for all that it holds. */
  readonly path: string;
  readonly change: 'added' | 'modified' | 'removed';
}

/** Each tool's own records, which always differ. */
const isRecord = /^\.(git|[rg]10k-deploy\.json|latest_commit|resource_types)$/;

/** How the tree at `next` differs from that at `old`: in content, in links, and in what may be executed. */
export function* compareTrees(old: string, next: string, folder = ''): Iterable<Difference> {
  const names = new Set([old, next].flatMap((root) => listFolder(join(root, folder))));
  for (const name of [...names].filter((each) => !isRecord.test(each)).sort()) {
    const path = join(folder, name);
    const [before, after] = [old, next].map((root) => ifExists(() => lstatSync(join(root, path))));
    if (before?.isDirectory() && after?.isDirectory()) yield* compareTrees(old, next, path);
    else if (!before || !after)
      yield { path: (before ?? after)?.isDirectory() ? `${path}/` : path, change: before ? 'removed' : 'added' };
    else if (!isSame(join(old, path), join(next, path))) yield { path, change: 'modified' };
  }
}

function isSame(old: string, next: string): boolean {
  const [before, after] = [lstatSync(old), lstatSync(next)];
  if (before.isSymbolicLink() && after.isSymbolicLink()) return readlinkSync(old) === readlinkSync(next);
  if (!before.isFile() || !after.isFile() || before.size !== after.size) return false;
  return (before.mode & 0o100) === (after.mode & 0o100) && readFileSync(old).equals(readFileSync(next));
}
