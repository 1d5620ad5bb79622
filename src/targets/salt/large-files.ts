import type { Folder } from '../../plan/manifest.js';
import { changes } from '../../plan/paths.js';
import type { Problem } from '../../system/errors.js';

/** Salt resolves the environment's link anew for each chunk of this size. */
const chunkBytes = 1024 * 1024;

export function changedLargeFiles(old: Folder, next: Folder, sizeOf: (id: string) => number): Problem[] {
  return [...changes(old, next)].flatMap(({ path, before, after }) => {
    if (before?.kind !== 'file' || after?.kind !== 'file' || before.id === after.id) return [];
    if (Math.max(sizeOf(before.id), sizeOf(after.id)) <= chunkBytes) return [];
    const advice =
      'A minion that was fetching it just now may have parts of both versions: give each version a name of its own.';
    return { code: 'large_file_changed', message: `"${path}" is over 1 MiB and has changed. ${advice}` };
  });
}
