import { posix } from 'node:path';
import { Failure } from '../system/errors.js';
import type { Layer, LayerInfo } from './layer.js';
import { Mark, emptyFolder, folderOf, identity, mostFiles, type Folder, type Node } from './manifest.js';
import { childPath, isWithin, nodeAt, rebase, walk, withNode } from './paths.js';
import { follow, leaves, unsafeLinks, type Refuse } from './symlinks.js';

export type Place = Pick<LayerInfo, 'root' | 'mount'>;

export interface LinkRules {
  /** The master's rule, on paths in the environment. */
  readonly refuse?: Refuse | undefined;
  /** Every place that the config gives to a layer's repository, in any environment. */
  placesOf(layer: LayerInfo): readonly Place[];
}

export interface OwnLinks {
  readonly manifest: Folder;
  /** Links that are still in the manifest but must not be followed, each with the reason. */
  readonly unsafe: ReadonlyMap<string, string>;
}

/** Whether a link of these sources could lead to something else in the environment than in its repository. */
export function canMoveLinks(layers: readonly LayerInfo[]): boolean {
  return layers.some(({ kind, root, mount }, at) => kind === 'source' && (at > 0 || root !== '' || mount !== ''));
}

/**
 * A source's link means what it means in its own repository. Where `root`, `mount` or an earlier layer would make it
 * lead to something else, its own file or folder takes its place in `merged`. Every other link stays a link.
 */
export function readOwnLinks(merged: Folder, layers: readonly Layer[], rules: LinkRules): OwnLinks {
  let manifest = merged;
  const unsafe = new Map<string, string>();
  const seen = new Set<string>();
  for (const { info, tree } of layers) {
    const root = nodeAt(tree, info.root);
    if (root?.kind !== 'folder') continue;
    let reader: ReturnType<typeof readerOf> | undefined;
    for (const [path, link] of walk(root, Mark.link, info.root)) {
      const placed = link.kind === 'link' && rebase(path, info.root, info.mount);
      if (!placed || seen.has(placed) || nodeAt(merged, placed) !== link) continue;
      seen.add(placed);
      if (leadsAlike(tree, path, merged, placed, info)) continue;
      reader ??= readerOf(tree, inRepository(info, rules));
      const content = reader.read(path, link);
      manifest = withNode(manifest, placed, content);
      for (const [left, node] of walk(withNode(emptyFolder, placed, content), Mark.link)) {
        if (node.kind === 'link') unsafe.set(left, reader.reasons.get(node) ?? leaves);
      }
    }
  }
  return { manifest, unsafe };
}

function leadsAlike(tree: Folder, path: string, merged: Folder, placed: string, { root, mount }: Place): boolean {
  const [own, now] = [follow(tree, path), follow(merged, placed)];
  if (!('end' in own && 'end' in now)) return !('end' in own || 'end' in now);
  const [meant, found] = [nodeAt(tree, own.end), nodeAt(merged, now.end)];
  const isSamePlace = isWithin(own.end, root) && now.end === rebase(own.end, root, mount);
  // Other layers may add to a folder, or supply what the repository lacks.
  if (isSamePlace && meant?.kind !== 'file') return true;
  return meant !== undefined && found !== undefined && identity(meant) === identity(found);
}

/** Gives a node with its links replaced by what they lead to. A link that cannot be replaced stays, and gets a reason. */
function readerOf(tree: Folder, refuse: Refuse | undefined) {
  const unsafe = unsafeLinks(tree, refuse);
  const reasons = new Map<Node, string>();
  const folders = new Map<string, Folder>();
  const read = (path: string, node: Node): Node => {
    if (node.kind === 'folder' && node.marks & Mark.link) return folders.get(path) ?? readFolder(path, node);
    if (node.kind !== 'link') return node;
    const result = follow(tree, path);
    const target = 'end' in result && !unsafe.has(path) && nodeAt(tree, result.end);
    if (target) return read(result.end, target);
    const [left, reason] = [{ ...node }, unsafe.get(path) ?? 'its repository has nothing at the place that it names'];
    reasons.set(left, reason === leaves ? 'it leads outside its repository' : reason);
    return left;
  };
  const readFolder = (path: string, { entries }: Folder): Folder => {
    const folder = folderOf([...entries].map(([name, node]) => [name, read(childPath(path, name), node)]));
    if (folder.count > mostFiles)
      throw new Failure('tree_too_large', `The links in "${path}" lead to more than ${mostFiles} files. Remove some.`);
    folders.set(path, folder);
    return folder;
  };
  return { read, reasons };
}

/** The master's rule, for paths in a layer's repository. A file counts as being wherever any source would put it. */
function inRepository(info: LayerInfo, rules: LinkRules): Refuse | undefined {
  const { refuse } = rules;
  if (refuse === undefined) return undefined;
  const places = rules.placesOf(info);
  const namesOf = (path: string): string[] => {
    const asPlaced = posix.join(info.mount, posix.relative(`/${info.root}`, `/${path}`));
    if (isWithin(path, info.root)) return [asPlaced];
    const elsewhere = places.flatMap(({ root, mount }) =>
      isWithin(path, root) ? rebase(path, root, mount) : isWithin(root, path) ? mount : [],
    );
    return [asPlaced, ...elsewhere];
  };
  return (from, to) => {
    if (!isWithin(from, info.root)) return undefined;
    return namesOf(to).flatMap((name) => refuse(rebase(from, info.root, info.mount), name) ?? [])[0];
  };
}
