import { posix } from 'node:path';
import { parseDocument, visit, isScalar } from 'yaml';
import { childPath, segments } from '../../../plan/paths.js';
import type { Tree } from '../../checks.js';
import { followLinks } from '../follow-links.js';

// Where Puppet looks for code and data in a tree.

/** The folders of modules that are inside the environment, and its main manifest. */
export async function readEnvironmentConf(tree: Tree): Promise<{ modulepath: string[]; manifest: string }> {
  const text = (await readFile(tree, 'environment.conf')) ?? '';
  const paths = (name: string, byDefault: string): string[] => {
    const [, value = byDefault] = new RegExp(`^\\s*${name}\\s*=\\s*["']?(.*?)["']?\\s*$`, 'm').exec(text) ?? [];
    return value
      .split(':')
      .map((path) => path.replace(/^.*\/\$environment\//, ''))
      .filter((path) => /^[^/$]/.test(path))
      .map((path) => segments(path).join('/'));
  };
  return { modulepath: paths('modulepath', 'modules'), manifest: paths('manifest', 'manifests')[0] || 'manifests' };
}

/** The `datadir`s in the hiera.yaml of a module, or of the environment if `owner` is empty. */
export async function dataFolders(tree: Tree, owner: string): Promise<string[]> {
  const text = await readFile(tree, childPath(owner, 'hiera.yaml'));
  // Without that file, the master's global hiera.yaml may name these.
  if (text === undefined) return owner === '' ? ['data', 'hieradata'] : [];
  const document = parseDocument(text);
  const named = document.hasIn(['defaults', 'datadir']) ? [] : ['data'];
  visit(document, {
    Pair(_, { key, value }) {
      if (isScalar(key) && isScalar(value) && /^:?datadir$/.test(String(key.value))) named.push(String(value.value));
    },
  });
  // Of `data/%{facts.site}`, all of data/ counts. The top of the tree holds much that is no data.
  const folders = named.map((folder) => folder.replace(/[^/]*%\{.*/s, '')).filter((folder) => !folder.startsWith('/'));
  return folders.map((folder) => segments(posix.join(owner, folder)).join('/')).filter((folder) => folder !== owner);
}

async function readFile(tree: Tree, path: string): Promise<string | undefined> {
  const node = followLinks(tree.manifest, path);
  return node?.kind === 'file' ? (await tree.read(path, node))?.toString() : undefined;
}
