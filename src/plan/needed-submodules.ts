import type { Layer, LayerInfo } from './layer.js';
import { Mark, type Folder } from './manifest.js';
import { childPath, isWithin, rebase, segments, walk, withNode } from './paths.js';
import { follow } from './symlinks.js';

/** Puts the tree of each submodule that gives the environment a file in its place. The others are never fetched. */
export async function withNeededSubmodules({ info, tree }: Layer, layers: readonly LayerInfo[]): Promise<Folder> {
  const later = layers.slice(layers.indexOf(info) + 1);
  const isLeftOut = (path: string): boolean =>
    (info.exclude ?? []).some((excluded) => isWithin(path, childPath(info.root, segments(excluded).join('/')))) ||
    (isWithin(path, info.root) &&
      later.some(({ replaces, mount }) => replaces && isWithin(rebase(path, info.root, info.mount), mount)));

  while (tree.marks & Mark.submodule) {
    const used = usedPaths(tree, info.root);
    const loads = [...walk(tree, Mark.submodule)].flatMap(([path, node]) => {
      const isUsed = used.some((other) => isWithin(path, other) || isWithin(other, path));
      if (node.kind !== 'submodule' || !isUsed || isLeftOut(path) || !node.load) return [];
      return node.load(path).then((folder) => [path, folder] as const);
    });
    if (loads.length === 0) break;
    // All of them end before a failure is passed on, so that no fetch outlives its run.
    await Promise.allSettled(loads);
    for (const [path, folder] of await Promise.all(loads)) tree = withNode(tree, path, folder);
  }
  return withoutSubmodules(tree);
}

export function withoutSubmodules(tree: Folder): Folder {
  const places = [...walk(tree, Mark.submodule)].filter(([, { kind }]) => kind === 'submodule');
  return places.reduce((rest, [path]) => withNode(rest, path, undefined), tree);
}

/** `root`, and all that its links lead to. */
function usedPaths(tree: Folder, root: string): string[] {
  const used = new Set([root]);
  const links = root === '' ? [] : [...walk(tree, Mark.link)].filter(([, { kind }]) => kind === 'link');
  for (const folder of used) {
    for (const [path] of links) {
      const result = isWithin(path, folder) && follow(tree, path);
      // A link to a folder above it is a cycle, and is left out.
      if (result && 'end' in result && !isWithin(result.end, root) && !isWithin(path, result.end)) used.add(result.end);
    }
  }
  return [...used];
}
