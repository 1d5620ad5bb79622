import { LRUCache } from 'lru-cache';
import { Failure } from '../system/errors.js';
import { folderOf, mostFiles, type Folder, type Node, type Origin } from '../plan/manifest.js';
import { childPath, isSafeName } from '../plan/paths.js';
import { decodeName } from '../system/names.js';
import type { ObjectReader } from './objects.js';

const deepest = 200;

/** Shared by all mirrors, so that its bound holds however many there are. */
const cache = new LRUCache<string, Folder>({ maxSize: 60_000, sizeCalculation: (folder) => folder.entries.size + 1 });

/** Reads git trees as folders. A tree that was read lately is not read again, so a push costs what it changed. */
export function treeReader(objects: ObjectReader): (id: string) => Promise<Folder> {
  const reading = new Map<string, Promise<Folder>>();
  const origin: Origin = {
    async read(id) {
      const blob = await objects.require(id);
      return blob.data ?? objects.stream(blob);
    },
  };

  function readTree(id: string, path: string, depth: number): Folder | Promise<Folder> {
    const known = cache.get(objects.gitDir + id) ?? reading.get(id);
    if (known !== undefined) return known;
    const folder = parseTree(id, path, depth).finally(() => reading.delete(id));
    reading.set(id, folder);
    return folder;
  }

  async function parseTree(id: string, path: string, depth: number): Promise<Folder> {
    if (depth > deepest) throw new Failure('tree_too_large', `"${path}" is more than ${deepest} folders deep.`);
    const entries = treeEntries((await objects.require(id)).data, id.length / 2, path);
    const nodes = new Map<string, Node>();
    const waiting: Promise<unknown>[] = [];
    for (const [name, { mode, id: child }] of entries) {
      const node = readNode(mode, child, childPath(path, name), depth);
      if (node instanceof Promise) waiting.push(node.then((read) => nodes.set(name, read)));
      else nodes.set(name, node);
    }
    await Promise.all(waiting);
    const folder = folderOf(nodes);
    if (folder.count > mostFiles) {
      throw new Failure(
        'tree_too_large',
        `The tree holds more than ${mostFiles} files and folders. Split the repository.`,
      );
    }
    cache.set(objects.gitDir + id, folder);
    return folder;
  }

  function readNode(mode: number, id: string, path: string, depth: number): Node | Promise<Node> {
    const type = mode & 0o170000;
    if (type === 0o040000) return readTree(id, path, depth + 1);
    if (type === 0o160000) return { kind: 'submodule', commit: id };
    if (type !== 0o120000) return { kind: 'file', id, executable: (mode & 0o100) !== 0, origin };
    return objects.require(id).then(({ data }) => {
      if (data === undefined || data.length === 0 || data.length > 4095 || data.includes(0)) throw unsafe(path);
      return { kind: 'link', target: decodeName(data) };
    });
  }

  return (id) => Promise.resolve(readTree(id, '', 0));
}

export function treeEntries(
  data: Buffer | undefined,
  idBytes: number,
  path: string,
): Map<string, { mode: number; id: string }> {
  if (data === undefined) throw unsafe(path);
  const entries = new Map<string, { mode: number; id: string }>();
  for (let at = 0; at < data.length;) {
    const space = data.indexOf(32, at);
    const end = data.indexOf(0, space);
    if (space === -1 || end === -1 || end + idBytes >= data.length) throw unsafe(path);
    const name = decodeName(data.subarray(space + 1, end));
    if (!isSafeName(name) || entries.has(name)) throw unsafe(childPath(path, name));
    const mode = parseInt(data.toString('latin1', at, space), 8);
    at = end + 1 + idBytes;
    entries.set(name, { mode, id: data.toString('hex', end + 1, at) });
  }
  return entries;
}

function unsafe(path: string): Failure {
  const kinds = '"..", ".git", a name given twice or a malformed entry';
  return new Failure(
    'unsafe_path',
    `The commit holds "${path}", which is not safe to write (${kinds}). Push one without it.`,
  );
}
