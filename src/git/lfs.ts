import { Failure } from '../system/errors.js';
import { folderOf, type Folder, type Node, type Origin } from '../plan/manifest.js';
import { childPath } from '../plan/paths.js';
import { downloadObjects, type LfsMirror } from './lfs-download.js';
import { hasObject, readObject } from './lfs-objects.js';
import { findPointers, type Pointer, type Pointers } from './lfs-pointers.js';

type Wanted = Map<string, Pointer & { readonly path: string }>;

/** Replaces LFS pointers by the files that they stand for. Nothing is downloaded until the store lacks one of them. */
export async function withLfsContent(tree: Folder, mirror: LfsMirror): Promise<Folder> {
  const pointers = await findPointers(tree);
  if (pointers.size === 0) return tree;
  const wanted: Wanted = new Map();
  const origin = originOf(wanted, tree, mirror);

  const replace = (folder: Folder, found: Pointers, parent: string): Folder =>
    folderOf(
      [...folder.entries].map(([name, node]): [string, Node] => {
        const inner = found.get(name);
        if (inner === undefined) return [name, node];
        const path = childPath(parent, name);
        if (!('oid' in inner)) return [name, node.kind === 'folder' ? replace(node, inner, path) : node];
        wanted.set(inner.oid, { ...inner, path });
        return [name, { kind: 'file', id: inner.oid, executable: node.kind === 'file' && node.executable, origin }];
      }),
    );
  return replace(tree, pointers, '');
}

/** The first object that the mirror lacks brings all the others with it, in one batch. */
function originOf(wanted: Wanted, tree: Folder, mirror: LfsMirror): Origin {
  let download: Promise<string> | undefined;
  return {
    async read(id) {
      const object = wanted.get(id);
      if (object === undefined) throw new Error(`The LFS object ${id} is not in this tree.`);
      if (hasObject(mirror.gitDir, object)) return readObject(mirror.gitDir, object);
      download ??= downloadObjects([...wanted.values()], tree, mirror).finally(() => (download = undefined));
      const complaint = await download;
      if (hasObject(mirror.gitDir, object)) return readObject(mirror.gitDir, object);
      throw new Failure(
        'lfs_object_missing',
        `${mirror.access.url}: the LFS server did not deliver ${object.path} (${complaint}). ` +
          'Run "git lfs push --all origin" in a clone that has the file.',
      );
    },
  };
}
