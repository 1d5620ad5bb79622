import { createHash } from 'node:crypto';
import { existsSync, readFileSync, rmSync, statSync, utimesSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { PuppetTarget } from '../../config/sections/puppet.js';
import { fileOf, folderOf, identity, type Folder } from '../../plan/manifest.js';
import { nodeAt, withNode } from '../../plan/paths.js';
import { runOrFail } from '../../system/command.js';
import { ifExists, listFolder, makeFolder, readJson, writeAtomically } from '../../system/files.js';
import type { Build } from '../master.js';

/** The generated files' texts, by name. */
type Types = Readonly<Record<string, string>>;

const output = '.resource_types';
const packagedPuppet = '/opt/puppetlabs/bin/puppet';
/** A module's types, and the places where types keep the parameters that they share. */
const typeCode = ['puppet/type', 'puppet/parameter', 'puppet/property', 'puppet/util', 'puppet_x'];
const mostKept = 50;

/**
 * Adds what `puppet generate types` makes. That takes seconds, so its results are kept by the code that they came
 * from, and serve every commit and branch that has the same.
 */
export function createTypeGenerator(config: PuppetTarget, cache: string) {
  const running = new Map<string, Promise<Types>>();

  async function typesOf(manifest: Folder, build: Build, file: string): Promise<Types> {
    const kept = readJson<Types>(file);
    if (kept) {
      utimesSync(file, new Date(), new Date());
      return kept;
    }
    const types = await build.withCopy(manifest, (path) => generate(path, config));
    makeFolder(cache, { mode: 0o700 });
    writeAtomically(file, JSON.stringify(types));
    removeLeastUsed(cache);
    return types;
  }

  return async (tree: Folder, build: Build): Promise<Folder> => {
    // Puppet skips a type by its file's mtime, so it has to start from nothing.
    const manifest = withNode(tree, output, undefined);
    const conf = nodeAt(manifest, 'environment.conf');
    const inputs = JSON.stringify([config.puppet_command, conf && identity(conf), typeCodeIn(manifest)]);
    const file = join(cache, `${createHash('sha256').update(inputs).digest('hex')}.json`);
    const pending = running.get(file) ?? typesOf(manifest, build, file).finally(() => running.delete(file));
    running.set(file, pending);
    const files = Object.entries(await pending).map(([name, text]) => [name, fileOf(text)] as const);
    return withNode(manifest, output, folderOf(files));
  };
}

/** Differs whenever a type does. Links count, as one may lead to a module. */
function typeCodeIn(folder: Folder, path = ''): string[] {
  return [...folder.entries].flatMap(([name, node]) => {
    if (node.kind === 'link') return [`${path}/${name} ${identity(node)}`];
    if (node.kind !== 'folder') return [];
    const own = (name === 'lib' ? typeCode : []).flatMap((place) => {
      const code = nodeAt(node, place);
      return code ? [`${path}/lib/${place} ${identity(code)}`] : [];
    });
    return [...own, ...typeCodeIn(node, `${path}/${name}`)];
  });
}

async function generate(path: string, config: PuppetTarget): Promise<Types> {
  const puppet = config.puppet_command ?? [existsSync(packagedPuppet) ? packagedPuppet : 'puppet'];
  const where = ['--environmentpath', dirname(path), '--environment', basename(path)];
  await runOrFail('generate_types_failed', [...puppet, 'generate', 'types', '--color=false', ...where], {
    cwd: path,
    // For any user but root, Puppet makes its own folders in the home folder, which a service may not have.
    env: { HOME: dirname(path) },
    timeout: config.command_timeout,
  });
  const folder = join(path, output);
  return Object.fromEntries(listFolder(folder).map((name) => [name, readFileSync(join(folder, name), 'utf8')]));
}

function removeLeastUsed(cache: string): void {
  const used = (name: string): number => ifExists(() => statSync(join(cache, name)).mtimeMs) ?? 0;
  const newestFirst = listFolder(cache).sort((a, b) => used(b) - used(a));
  for (const name of newestFirst.slice(mostKept)) rmSync(join(cache, name), { force: true });
}
