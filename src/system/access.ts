import { accessSync, constants, existsSync, realpathSync, statSync } from 'node:fs';
import { userInfo } from 'node:os';
import { basename, dirname, join } from 'node:path';

export function may(path: string, mode: number): boolean {
  try {
    accessSync(path, mode);
    return true;
  } catch {
    return false;
  }
}

/** The path itself, or the nearest folder above it that exists. */
export function nearest(path: string): string {
  return existsSync(path) ? path : nearest(dirname(path));
}

/** Follows the links of the part that exists. */
export function real(path: string): string {
  return existsSync(path) ? realpathSync(path) : join(real(dirname(path)), basename(path));
}

export function isInside(path: string, folder: string): boolean {
  return `${real(path)}/`.startsWith(join(real(folder), '/'));
}

export function isProgram(name: string): boolean {
  return findProgram(name) !== undefined;
}

/** The file that running `name` would start. */
export function findProgram(name: string): string | undefined {
  const places = name.includes('/') ? [name] : (process.env.PATH ?? '').split(':').map((folder) => join(folder, name));
  return places.find((path) => may(path, constants.X_OK) && statSync(path).isFile());
}

/** Whether any local user can get at a file, by the modes of the file and of each folder above it. */
export function isWorldReadable(path: string): boolean {
  return (statSync(path).mode & constants.S_IROTH) !== 0 && isWorldSearchable(dirname(realpathSync(path)));
}

export function isWorldSearchable(folder: string): boolean {
  const open = (statSync(folder).mode & constants.S_IXOTH) !== 0;
  return open && (folder === '/' || isWorldSearchable(dirname(folder)));
}

export function whoami(): string {
  try {
    return userInfo().username;
  } catch {
    return `user ${process.getuid?.()}`; // A container's user often has no name.
  }
}
