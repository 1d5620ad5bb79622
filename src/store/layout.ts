import { join } from 'node:path';
import { UsageError } from '../system/errors.js';
import { readText } from '../system/files.js';

/** Of `<dir>/.gitroots` and of `state_dir`. Raise it only with a migration from each earlier one. */
export const formatVersion = 1;

export const storeName = '.gitroots';

export function storePath(dir: string, ...parts: string[]): string {
  return join(dir, storeName, ...parts);
}

export function generationPath(dir: string, id: string): string {
  return storePath(dir, 'generations', id);
}

export function recordPath(dir: string, id: string): string {
  return `${generationPath(dir, id)}.json`;
}

/** Whether `folder` has a format file. Throws if that is of a later release. */
export function checkFormat(folder: string): boolean {
  const found = readText(join(folder, 'format'))?.trim();
  if (Number(found) > formatVersion) {
    const advice = `This release reads up to format ${formatVersion}, and has touched nothing. Upgrade gitroots.`;
    throw new UsageError('newer_format', `${folder} is in format ${found}, from a newer gitroots. ${advice}`);
  }
  return found === String(formatVersion);
}
