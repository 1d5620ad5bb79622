import { lstatSync, readlinkSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { Failure } from '../../../system/errors.js';
import { segments } from '../../../plan/paths.js';
import { ifExists } from '../../../system/files.js';

/** As the kernel's limit. */
const mostLinks = 40;

export const searchPath = [
  '/usr/local/sbin',
  '/usr/local/bin',
  '/usr/sbin',
  '/usr/bin',
  '/sbin',
  '/bin',
  '/opt/puppetlabs/bin',
];

/** Where a path of the image is on this machine. Links are followed as they would be inside, so none leads out. */
export function resolveInside(root: string, path: string): string {
  const rest = segments(path);
  let reached = '/';
  let links = 0;
  for (let name = rest.shift(); name !== undefined; name = rest.shift()) {
    const next = join(reached, name);
    if (ifExists(() => lstatSync(join(root, next)))?.isSymbolicLink()) {
      if (++links > mostLinks) throw new Failure('image_invalid', `${path} in ${root} is a loop of symlinks.`);
      const target = readlinkSync(join(root, next));
      if (target.startsWith('/')) reached = '/';
      rest.unshift(...segments(target));
    } else {
      reached = next;
    }
  }
  return join(root, reached);
}

/** Like `resolveInside`, but if the path itself is a link, this gives the link. */
export function entryInside(root: string, path: string): string {
  return join(resolveInside(root, dirname(path)), basename(path));
}

export function hasProgram(root: string, program: string): boolean {
  return searchPath.some((folder) => ifExists(() => statSync(resolveInside(root, join(folder, program))))?.isFile());
}
