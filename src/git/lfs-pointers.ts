import { LRUCache } from 'lru-cache';
import { Failure } from '../system/errors.js';
import { readWhole } from '../plan/content.js';
import { Mark, type File, type Folder } from '../plan/manifest.js';
import { childPath } from '../plan/paths.js';
import { isLfs, noAttributes, withAttributes, type Attributes } from './attributes.js';

export interface Pointer {
  /** The SHA-256 of the content. */
  readonly oid: string;
  readonly size: number;
}

/** The LFS files below a folder, by name. */
export type Pointers = ReadonlyMap<string, Pointer | Pointers>;

const none: Pointers = new Map();
const largestPointer = 1024;

// A push costs what it changed: folders and blobs are named by their content, so what was learnt about them holds.
const folders = new LRUCache<string, Pointers>({ maxSize: 200_000, sizeCalculation: (found) => found.size + 2 });
const blobs = new LRUCache<string, { pointer?: Pointer }>({ maxSize: 100_000, sizeCalculation: () => 1 });

/** The files that `.gitattributes` puts in LFS, and that are pointers. Any other file is served as committed. */
export function findPointers(tree: Folder): Promise<Pointers> {
  return scan(tree, '', noAttributes, '');
}

/** `origin` names the `.gitattributes` files that `above` was made from. */
async function scan(folder: Folder, path: string, above: Attributes, origin: string): Promise<Pointers> {
  if ((folder.marks & Mark.attributes) === 0 && !above.rules.some((rule) => rule.lfs)) return none;
  const key = `${origin}\0${path}\0${folder.id}`;
  const known = folders.get(key);
  if (known !== undefined) return known;

  const own = folder.entries.get('.gitattributes');
  const attributes =
    own?.kind === 'file' ? withAttributes(above, path, new TextDecoder().decode(await readWhole(own))) : above;
  const below = own?.kind === 'file' ? `${origin}${path.length}:${own.id} ` : origin;
  const found = new Map<string, Pointer | Pointers>();
  for (const [name, node] of folder.entries) {
    const child = childPath(path, name);
    if (node.kind === 'folder') {
      const inner = await scan(node, child, attributes, below);
      if (inner.size > 0) found.set(name, inner);
    } else if (node.kind === 'file' && isLfs(attributes, child)) {
      const pointer = await pointerIn(node, child);
      if (pointer !== undefined) found.set(name, pointer);
    }
  }
  folders.set(key, found.size === 0 ? none : found);
  return found;
}

async function pointerIn(file: File, path: string): Promise<Pointer | undefined> {
  const known = blobs.get(file.id) ?? { pointer: parsePointer(await readIfSmall(file), path) };
  blobs.set(file.id, known);
  return known.pointer;
}

async function readIfSmall(file: File): Promise<string> {
  const content = (await file.origin?.read(file.id)) ?? new Uint8Array();
  let bytes = Buffer.alloc(0);
  for await (const chunk of content instanceof Uint8Array ? [content] : content) {
    if (bytes.length + chunk.length > largestPointer) return '';
    bytes = Buffer.concat([bytes, chunk]);
  }
  return bytes.toString().trim();
}

function parsePointer(text: string, path: string): Pointer | undefined {
  if (!/^version https?:\/\/((git-lfs|hawser)\.github\.com\/spec|git-media\.io\/v)\//.test(text)) return undefined;
  const [, oid, size] = /^.*\s+oid sha256:([0-9a-f]{64})\s+size (\d{1,15})$/.exec(text) ?? [];
  if (oid !== undefined) return { oid, size: Number(size) };
  throw new Failure(
    'lfs_pointer_invalid',
    `${path} is a Git LFS pointer that is damaged, or needs an LFS extension. Commit the file again with plain git-lfs.`,
  );
}
