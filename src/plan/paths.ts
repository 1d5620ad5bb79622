import { emptyFolder, folderOf, identity, type Folder, type Node } from './manifest.js';

// A path in a manifest is relative and separated by `/`. The empty path is the root.

export function segments(path: string): string[] {
  return path.split('/').filter((segment) => segment !== '' && segment !== '.');
}

/** Whether a name can be part of a path without leaving the environment or making it a repository. */
export function isSafeName(name: string): boolean {
  return !/^(\.{0,2}|\.git)$|[/\0]/i.test(name);
}

export function childPath(parent: string, name: string): string {
  return parent === '' ? name : `${parent}/${name}`;
}

export function isWithin(path: string, folder: string): boolean {
  return folder === '' || path === folder || path.startsWith(`${folder}/`);
}

/** Where a path within the folder `from` is, once that folder is at `to`. */
export function rebase(path: string, from: string, to: string): string {
  return segments(`${to}/${path.slice(from.length)}`).join('/');
}

/** Follows no links. */
export function nodeAt(root: Folder, path: string): Node | undefined {
  let node: Node | undefined = root;
  for (const name of segments(path)) node = node?.kind === 'folder' ? node.entries.get(name) : undefined;
  return node;
}

/** A copy of `root` with `node` at `path`, whatever was there or in the way; without a node, `path` is removed. */
export function withNode(root: Folder, path: string, node: Node | undefined): Folder {
  const [name, ...rest] = segments(path);
  if (name === undefined) return node?.kind === 'folder' ? node : emptyFolder;
  if (node === undefined && nodeAt(root, path) === undefined) return root;
  const entries = new Map(root.entries);
  const child = entries.get(name);
  if (rest.length > 0)
    entries.set(name, withNode(child?.kind === 'folder' ? child : emptyFolder, rest.join('/'), node));
  else if (node === undefined) entries.delete(name);
  else entries.set(name, node);
  return folderOf(entries);
}

/** Every node below `root`, parents first. With `mark`, only folders that have it are entered. */
export function* walk(root: Folder, mark?: number, parent = ''): Generator<readonly [string, Node]> {
  if (mark !== undefined && (root.marks & mark) === 0) return;
  for (const [name, node] of root.entries) {
    const path = childPath(parent, name);
    yield [path, node];
    if (node.kind === 'folder') yield* walk(node, mark, path);
  }
}

export interface Change {
  readonly path: string;
  readonly before?: Node;
  readonly after?: Node;
}

/** The topmost places where two manifests differ: a folder that only one of them has is one change. */
export function* changes(before: Folder, after: Folder, parent = ''): Generator<Change> {
  if (before.id === after.id) return;
  for (const [name, node] of before.entries) {
    if (!after.entries.has(name)) yield { path: childPath(parent, name), before: node };
  }
  for (const [name, node] of after.entries) {
    const old = before.entries.get(name);
    if (old === node) continue;
    const path = childPath(parent, name);
    if (old?.kind === 'folder' && node.kind === 'folder') yield* changes(old, node, path);
    else if (old === undefined || identity(old) !== identity(node)) yield { path, before: old, after: node };
  }
}

/** The path of each file and link that was added, changed or removed, sorted. */
export function changedPaths(before: Folder, after: Folder): string[] {
  const paths = new Set<string>();
  for (const change of changes(before, after)) {
    for (const node of [change.before, change.after]) {
      if (node === undefined) continue;
      if (node.kind !== 'folder') paths.add(change.path);
      else for (const [path, leaf] of walk(node, undefined, change.path)) if (leaf.kind !== 'folder') paths.add(path);
    }
  }
  return [...paths].sort();
}
