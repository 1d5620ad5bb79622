import { posix } from 'node:path';
import { childPath, segments } from '../../../plan/paths.js';
import type { Declared } from './module.js';

/** A module's folder in its environment, unless its `moduledir` leads out of that. */
export function placeOf({ name, installPath, moduledir }: Declared): string | undefined {
  const parent = insideEnvironment(installPath ?? moduledir);
  return parent === undefined ? undefined : childPath(parent, name);
}

export function insideEnvironment(path: string): string | undefined {
  const names = segments(posix.normalize(path));
  const isBad = (name: string): boolean => name === '..' || name.toLowerCase() === '.git' || name.includes('\0');
  return path.startsWith('/') || names.some(isBad) ? undefined : names.join('/');
}
