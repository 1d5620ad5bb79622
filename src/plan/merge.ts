import { Failure } from '../system/errors.js';
import type { Layer } from './layer.js';
import { emptyFolder, folderOf, type Folder } from './manifest.js';
import { childPath, isSafeName, nodeAt, segments, withNode } from './paths.js';

/** One manifest from ordered layers. Where two hold the same path, the first wins. */
export function mergeLayers(layers: readonly Layer[]): Folder {
  let manifest = emptyFolder;
  for (const [at, layer] of layers.entries()) {
    const { mount, replaces } = layer.info;
    const conflict = (path: string): never => {
      const other = layers.slice(0, at).find((earlier) => nodeAt(placed(earlier), path) !== undefined);
      const names = `"${other?.info.name}" and "${layer.info.name}"`;
      throw new Failure(
        'layer_conflict',
        `${names} disagree on whether "${path}" is a file or a folder. Rename one, or change a mount.`,
      );
    };
    manifest = replaces ? withNode(manifest, mount, taken(layer)) : overlay(manifest, placed(layer), '', conflict);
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
  if (root?.kind !== 'folder') {
    const where = info.ref ?? info.commit ?? info.version;
    throw new Failure(
      'root_missing',
      `"${info.name}" has no folder "${info.root}" at ${where}. Add it, or correct its root.`,
    );
  }
  return (info.exclude ?? []).reduce((folder, path) => withNode(folder, path, undefined), root);
}

function overlay(upper: Folder, lower: Folder, path: string, conflict: (path: string) => never): Folder {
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
