import { lstatSync, realpathSync, statSync, type Stats } from 'node:fs';
import { join } from 'node:path';
import { readTypedFile } from '../../../system/text.js';
import { Failure, errorCode } from '../../../system/errors.js';
import { isWithin } from '../../../plan/paths.js';
import { listFolder } from '../../../system/files.js';

export interface Folder {
  readonly path: string;
  /** The real path that no symlink may lead out of. Folders that the config names have none. */
  readonly fence?: string;
}

const largestText = 1024 * 1024;

export function below(folder: Folder, ...names: string[]): Folder {
  return { ...folder, path: join(folder.path, ...names) };
}

/** Follows links. What lies beyond the fence does not exist. */
export function statOf({ path, fence }: Folder): Stats | undefined {
  if (path.includes('\0')) return undefined;
  try {
    const real = realpathSync.native(path);
    return fence === undefined || isWithin(real, fence) ? statSync(real) : undefined;
  } catch (error) {
    if (['ENOENT', 'ENOTDIR', 'ELOOP', 'ENAMETOOLONG'].includes(errorCode(error) ?? '')) return undefined;
    throw error;
  }
}

/** Sorted, and without hidden names, as Ruby's globs give them. */
export function namesIn(folder: Folder): string[] {
  if (!statOf(folder)?.isDirectory()) return [];
  return listFolder(folder.path)
    .filter((name) => !name.startsWith('.'))
    .sort();
}

/** The relative path of each file at any depth. Like Puppet, it enters no linked folder. */
export function filesBelow(folder: Folder): string[] {
  return namesIn(folder).flatMap((name) => {
    const child = below(folder, name);
    if (lstatSync(child.path).isDirectory()) return filesBelow(child).map((path) => `${name}/${path}`);
    return statOf(child)?.isFile() ? [name] : [];
  });
}

export function textOf(folder: Folder, name: string): string | undefined {
  const file = below(folder, name);
  const stats = statOf(file);
  if (!stats?.isFile()) return undefined;
  if (stats.size > largestText) throw new Failure('file_too_large', `${name} is larger than 1 MB.`);
  return readTypedFile(file.path);
}
