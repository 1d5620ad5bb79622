import { Failure, type Problem } from '../system/errors.js';
import type { Layer } from './layer.js';
import { emptyFolder, folderOf, type Folder } from './manifest.js';
import { childPath, isSafeName, nodeAt, segments, withNode } from './paths.js';

/** One manifest from ordered layers. Where two hold the same path, the first wins. */
export function mergeLayers(layers: readonly Layer[], warn: (problem: Problem) => void, onto = emptyFolder): Folder {
  let manifest = onto;
  const merged: Layer[] = [];
  for (const layer of layers) {
    const { name, root, mount, replaces, ref, commit, version } = layer.info;
    const passOver = (code: string, fault: string, advice: string, result: string): void => {
      if (!layer.isOptional) throw new Failure(code, `${fault}. ${advice}`);
      warn({ code, message: `${fault}, so ${result}.` });
    };
    const conflict = (path: string): void => {
      const other = merged.find((earlier) => nodeAt(placed(earlier), path) !== undefined)?.info.name;
      const fault = `"${other}" and "${name}" disagree on whether "${path}" is a file or a folder`;
      passOver('layer_conflict', fault, 'Rename one, or change a mount.', `that of "${name}" is left out`);
    };
    if (nodeAt(layer.tree, root)?.kind !== 'folder') {
      const fault = `"${name}" has no folder "${root}" at ${ref ?? commit ?? version}`;
      passOver('root_missing', fault, 'Add it, or correct its root.', 'it gives nothing');
      continue;
    }
    manifest = replaces ? withNode(manifest, mount, taken(layer)) : overlay(manifest, placed(layer), '', conflict);
    merged.push(layer);
  }
  return manifest;
}

function placed(layer: Layer): Folder {
  return withNode(emptyFolder, layer.info.mount, taken(layer));
}

function taken({ info, tree }: Layer): Folder {
  if (!segments(info.mount).every(isSafeName)) {
    throw new Failure(
      'unsafe_path',
      `"${info.name}" would be placed at "${info.mount}", outside the environment's files.`,
    );
  }
  const root = nodeAt(tree, info.root);
  if (root?.kind !== 'folder') return emptyFolder;
  return (info.exclude ?? []).reduce((folder, path) => withNode(folder, path, undefined), root);
}

function overlay(upper: Folder, lower: Folder, path: string, conflict: (path: string) => void): Folder {
  if (upper.entries.size === 0) return lower;
  if (upper.id === lower.id) return upper;
  const entries = new Map(upper.entries);
  for (const [name, below] of lower.entries) {
    const above = entries.get(name);
    if (above === undefined) entries.set(name, below);
    else if (above.kind === 'folder' && below.kind === 'folder')
      entries.set(name, overlay(above, below, childPath(path, name), conflict));
    else if (above.kind === 'folder' || below.kind === 'folder') conflict(childPath(path, name));
  }
  return folderOf(entries);
}
