import { readFileSync } from 'node:fs';
import { join } from 'node:path';

/** Whether a file is there and has this content. */
export function holds(file, content) {
  try {
    return readFileSync(file).equals(Buffer.from(content));
  } catch (error) {
    if (error.code === 'ENOENT') return false;
    throw error;
  }
}

/** Throws unless `folder` has what the branch changed, and `count` of its other files. */
export function verifyFolder(folder, workload, branch, count) {
  for (const [path, content] of workload.expected(branch, count)) {
    if (!holds(join(folder, path), content)) throw new Error(`${join(folder, path)} is not what ${branch} has.`);
  }
}
