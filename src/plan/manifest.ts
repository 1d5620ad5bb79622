import { createHash } from 'node:crypto';

/** A file's bytes: whole when small, streamed when large. */
export type Content = Uint8Array | AsyncIterable<Uint8Array>;

/** Where the store gets content that it does not hold yet. */
export interface Origin {
  read(id: string): Promise<Content>;
}

export interface File {
  readonly kind: 'file';
  /** Hexadecimal, and equal only for equal content: a git blob id, or a SHA-256. */
  readonly id: string;
  readonly executable: boolean;
  /** Absent in a manifest that was read back from the store. */
  readonly origin?: Origin;
}

export interface Link {
  readonly kind: 'link';
  readonly target: string;
}

/** A submodule's place in a git tree. It is replaced by that commit's tree, or removed, before a layer is used. */
export interface Submodule {
  readonly kind: 'submodule';
  readonly commit: string;
  /** Fetches its tree. `path` is how errors call it. */
  load?(path: string): Promise<Folder>;
}

/**
 * A manifest is a folder. Folders are immutable and named by their content, so versions share all that did not
 * change, and comparing two costs what their difference costs.
 */
export interface Folder {
  readonly kind: 'folder';
  readonly id: string;
  readonly entries: ReadonlyMap<string, Node>;
  /** The `Mark` bits of all that lies below, so that a search can skip the rest. */
  readonly marks: number;
  /** How many nodes lie below. */
  readonly count: number;
}

export type Node = File | Link | Submodule | Folder;

/** A few kilobytes of trees or links can describe billions of files. */
export const mostFiles = 1_000_000;

export const Mark = { link: 1, submodule: 2, attributes: 4 } as const;

export function folderOf(children: Iterable<readonly [string, Node]>): Folder {
  const entries = new Map([...children].sort(([a], [b]) => (a < b ? -1 : 1)));
  let listing = '';
  let marks = 0;
  let count = entries.size;
  for (const [name, node] of entries) {
    listing += `${name}\0${identity(node)}\0`;
    marks |= marksOf(name, node);
    if (node.kind === 'folder') count += node.count;
  }
  // UTF-16 keeps apart the lone surrogates that stand for a name's bytes where these are not UTF-8.
  const id = createHash('sha256').update(listing, 'utf16le').digest('hex').slice(0, 40);
  return { kind: 'folder', id, entries, marks, count };
}

export const emptyFolder = folderOf([]);

/** A file whose content is made here, not read from git. */
export function fileOf(content: string | Uint8Array, executable = false): File {
  const bytes = typeof content === 'string' ? Buffer.from(content) : content;
  const id = createHash('sha256').update(bytes).digest('hex');
  return { kind: 'file', id, executable, origin: { read: () => Promise.resolve(bytes) } };
}

/** Equal for two nodes exactly when they come out the same on disk. */
export function identity(node: Node): string {
  switch (node.kind) {
    case 'file':
      return `${node.executable ? 'x' : 'f'}${node.id}`;
    case 'folder':
      return `d${node.id}`;
    case 'link':
      return `l${node.target}`;
    case 'submodule':
      return `s${node.commit}`;
  }
}

function marksOf(name: string, node: Node): number {
  if (node.kind === 'folder') return node.marks;
  if (node.kind === 'file') return name === '.gitattributes' ? Mark.attributes : 0;
  return Mark[node.kind];
}
