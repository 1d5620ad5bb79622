import { readFile } from 'node:fs/promises';
import { isSafeName } from '../../plan/paths.js';
import { errorCode } from '../../system/errors.js';

/** A node's file in one of the master's folders. Whoever asks chooses the name, so it is never a path. */
export async function readCached(folder: string, name: string, ending: string): Promise<Buffer | undefined> {
  if (!isSafeName(name)) return undefined;
  return readFile(`${folder}/${name}${ending}`).catch((error: unknown) => {
    if (errorCode(error) === 'EACCES') throw error;
    return undefined;
  });
}
