import { posix } from 'node:path';
import picomatch from 'picomatch';
import type { PuppetTarget } from '../../../config/sections/puppet.js';
import { isWithin, segments } from '../../../plan/paths.js';
import type { Checks, Reading, Tree } from '../../checks.js';
import { builtInTemplate } from '../../template.js';
import { findRuby } from '../ruby.js';
import { dataFolders, readEnvironmentConf } from './places.js';

/** The code of a module, or of the environment itself. Its spec/, examples/ and files/ are not among these. */
const kinds: readonly (readonly [RegExp, string])[] = [
  [/^(manifests|functions|types)\/.*\.pp$/s, 'manifest'],
  [/^plans\/.*\.pp$/s, 'plan'],
  [/^templates\/.*\.epp$/s, 'epp'],
  [/^templates\/.*\.erb$/s, 'erb'],
  [/^lib\/.*\.rb$/s, 'ruby'],
  [/^hiera\.yaml$/, 'hiera'],
];

export function puppetChecks(config: PuppetTarget): Checks {
  return {
    isEnforced: config.checks === 'enforce',
    product: 'Puppet',
    key: 'ruby',
    findInterpreter: () => findRuby(config),
    script: () => [builtInTemplate('checks/puppet_parser.rb')],
    readerOf,
  };
}

async function readerOf(tree: Tree) {
  const { modulepath, manifest } = await readEnvironmentConf(tree);
  const isModuleFolder = picomatch(modulepath.map((folder) => posix.join(folder, '[a-z]*')));
  // A release, a tag or a commit is somebody's deliberate choice, and no push can mend it.
  const fixed = tree.layers.filter(({ kind, ref }) => kind !== 'source' && !ref?.startsWith('refs/heads/'));
  const data = new Map<string, Promise<string[]>>();

  return async (path: string): Promise<Reading | undefined> => {
    if (!/\.(pp|epp|erb|rb|e?ya?ml|json)$/.test(path) || fixed.some(({ mount }) => isWithin(path, mount))) return;
    if (isWithin(path, manifest) && path.endsWith('.pp')) return { kind: 'manifest' };
    const above = segments(path).map((_, length, names) => names.slice(0, length).join('/'));
    const module = above.find((folder) => folder !== '' && isModuleFolder(folder));
    const inner = posix.relative(`/${module ?? ''}`, `/${path}`);
    const [, kind] = kinds.find(([pattern]) => pattern.test(inner)) ?? [];
    if (kind !== undefined) {
      const isPlaced = module !== undefined && ['manifest', 'plan', 'hiera'].includes(kind);
      return isPlaced ? { kind, place: `${posix.basename(module)}/${inner}` } : { kind };
    }
    if (module !== undefined && inner === 'metadata.json') return { kind: 'json' };
    if (!/\.(e?ya?ml|json)$/.test(path) || /(^|\/)\./.test(inner)) return;
    // The environment's data may lie anywhere, even in a folder of the modulepath.
    for (const owner of module === undefined ? [''] : [module, '']) {
      const folders = data.get(owner) ?? dataFolders(tree, owner);
      data.set(owner, folders);
      if ((await folders).some((folder) => isWithin(path, folder)))
        return { kind: path.endsWith('.json') ? 'json' : 'yaml' };
    }
    return undefined;
  };
}
