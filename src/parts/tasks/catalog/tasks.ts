import { join, parse } from 'node:path';
import { Broken } from '../errors.js';
import { fullName } from '../names.js';
import { below, filesBelow, namesIn, statOf, type Folder } from '../../../targets/puppet/installed/files.js';
import { readMetadata, type Metadata } from './metadata.js';
import { plainName, type Modules } from '../../../targets/puppet/installed/modulepath.js';

export interface Task {
  readonly name: string;
  readonly module: string;
  readonly metadata: Metadata;
  readonly written: unknown;
  /** The executables by their bare names, then the shared files as `module/mount/path`. */
  readonly files: readonly TaskFile[];
}

export interface TaskFile {
  readonly name: string;
  readonly path: string;
}

const mounts = ['files', 'lib', 'scripts', 'tasks'];

/** A way to load each task, by its name. */
export function* findTasks(modules: Modules): Generator<[string, () => Task]> {
  for (const [module, root] of modules) {
    const folder = below(root, 'tasks');
    const files = namesIn(folder).filter(
      (file) => plainName.test(parse(file).name) && !/\.(md|conf)$/.test(file) && statOf(below(folder, file))?.isFile(),
    );
    const executables = files.filter((file) => !file.endsWith('.json'));
    for (const stem of new Set(files.map((file) => parse(file).name))) {
      const name = fullName(module, stem);
      const load = (): Task => {
        const { metadata, written } = readMetadata(folder, `${stem}.json`);
        const own = implementations(stem, metadata, executables).map((file) => fileIn(folder, file, file));
        const wanted = [metadata, ...(metadata.implementations ?? [])].flatMap((part) => part.files ?? []);
        const shared = [...new Set(wanted)].flatMap((entry) => sharedFiles(entry, modules));
        return { name, module, metadata, written, files: [...own, ...shared] };
      };
      yield [name, load];
    }
  }
}

function implementations(stem: string, metadata: Metadata, executables: readonly string[]): string[] {
  if (metadata.implementations) {
    const named = metadata.implementations.map(({ name }) => name);
    const missing = named.find((name) => !executables.includes(name));
    if (missing === undefined) return named;
    throw new Broken('puppet.tasks/missing-implementation', `The implementation ${missing} is not in tasks/.`);
  }
  const found = executables.filter((file) => parse(file).name === stem);
  if (found.length === 1) return found;
  throw found.length === 0
    ? new Broken('puppet.tasks/no-implementation', `There is no executable beside ${stem}.json.`)
    : new Broken('puppet.tasks/multiple-implementations', `List ${found.join(' and ')} under "implementations".`);
}

function sharedFiles(entry: string, modules: Modules): TaskFile[] {
  const invalid = (fault: string): Broken => new Broken('puppet.tasks/invalid-metadata', `"${entry}" ${fault}.`);
  const [name = '', mount = '', ...rest] = entry.replace(/\/$/, '').split('/');
  const module = modules.get(name);
  if (module === undefined) throw invalid(`needs the module "${name}", which is not on the modulepath`);
  if (!mounts.includes(mount)) throw invalid(`must lie in one of a module's folders ${mounts.join(', ')}`);
  if (rest.some((part) => ['', '.', '..'].includes(part))) throw invalid('may hold neither "..", "." nor "//"');
  const place = below(module, mount, ...rest);
  const stats = statOf(place);
  if (!stats?.isFile() && !stats?.isDirectory()) {
    throw new Broken('puppet.tasks/invalid-file', `"${entry}" is not in the environment.`);
  }
  if (stats.isDirectory() !== entry.endsWith('/')) throw invalid('must end in "/" if, and only if, it is a folder');
  if (stats.isFile()) return [{ name: entry, path: place.path }];
  return filesBelow(place).map((file) => fileIn(place, file, entry + file));
}

function fileIn(folder: Folder, file: string, name: string): TaskFile {
  return { name, path: join(folder.path, file) };
}
