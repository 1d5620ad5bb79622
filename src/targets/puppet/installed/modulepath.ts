import { relative, resolve } from 'node:path';
import picomatch from 'picomatch';
import { isWithin, segments } from '../../../plan/paths.js';
import { below, namesIn, statOf, textOf, type Folder } from './files.js';

/** What Puppet allows as the name of a module, a task or a plan. */
export const plainName = /^[a-z][a-z0-9_]*$/;

export type Modules = ReadonlyMap<string, Folder>;

export interface Place {
  /** The real path of the generation. */
  readonly root: string;
  /** The path that Puppet knows the environment by. */
  readonly link: string;
  readonly basemodulepath: readonly string[];
}

/**
 * The modules on an environment's modulepath; of two with one name, the first wins. Whoever can push writes that
 * setting, so it reaches only the generation itself and the folders that the config names.
 */
export function findModules(place: Place): { modules: Modules; ignored: string[] } {
  const modules = new Map<string, Folder>();
  const ignored: string[] = [];
  for (const entry of modulepath({ path: place.root, fence: place.root })) {
    const folders = foldersOf(entry, place);
    if (folders === undefined) ignored.push(entry);
    for (const folder of folders ?? []) {
      for (const name of namesIn(folder)) {
        const module = below(folder, name);
        if (plainName.test(name) && !modules.has(name) && statOf(module)?.isDirectory()) modules.set(name, module);
      }
    }
  }
  return { modules, ignored };
}

/** Where `Stdlib::IP::Address` is defined: `types/ip/address.pp` in the module `stdlib`. */
export function aliasSource(modules: Modules, alias: string): string | undefined {
  const [name = '', ...rest] = alias.toLowerCase().split('::');
  const module = modules.get(name);
  return module && rest.length > 0 ? textOf(module, `types/${rest.join('/')}.pp`) : undefined;
}

function modulepath(root: Folder): string[] {
  let section = 'main';
  for (const line of (textOf(root, 'environment.conf') ?? '').split('\n').map((text) => text.trim())) {
    section = /^\[(\w+)\]$/.exec(line)?.[1] ?? section;
    const value = /^modulepath\s*=\s*(.*)$/.exec(line)?.[1]?.replace(/^["']|["']$/g, '');
    if (section === 'main' && value !== undefined) return value.split(':').filter((entry) => entry !== '');
  }
  return ['modules', '$basemodulepath'];
}

function foldersOf(entry: string, { root, link, basemodulepath }: Place): Folder[] | undefined {
  if (/^\$(basemodulepath|\{basemodulepath\})$/.test(entry)) return basemodulepath.map((path) => ({ path }));
  if (entry.includes('$')) return undefined;
  const path = resolve(link, entry);
  if (!isWithin(path, link)) return basemodulepath.includes(path) ? [{ path }] : undefined;
  return segments(relative(link, path)).reduce<Folder[]>(
    (folders, name) => folders.flatMap((folder) => matching(folder, name).map((match) => below(folder, match))),
    [{ path: root, fence: root }],
  );
}

function matching(folder: Folder, glob: string): string[] {
  if (!/[*?[{]/.test(glob)) return [glob];
  const matches = picomatch(glob, { noextglob: true, nonegate: true });
  return namesIn(folder).filter((name) => matches(name));
}
