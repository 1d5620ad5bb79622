import { createHash } from 'node:crypto';
import { createReadStream, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { Failure } from '../../../system/errors.js';
import { folderOf, type Folder, type Node, type Origin } from '../../../plan/manifest.js';
import { ifExists, readJson } from '../../../system/files.js';

// A release in the cache is a folder of two files: all its contents in a row, and a listing of them.
export const contentFile = 'content';
export const listingFile = 'listing.json';

export interface Listing {
  /** Of the content file. */
  readonly size: number;
  readonly files: readonly PackedFile[];
  readonly folders: readonly string[];
  /** Symlinks, devices and `.git`. */
  readonly skipped: readonly string[];
}

export interface PackedFile {
  readonly path: string;
  /** Its SHA-256. */
  readonly id: string;
  readonly executable: boolean;
  readonly offset: number;
  readonly size: number;
}

type Draft = Map<string, Draft | Node>;

const largestWhole = 1024 * 1024;

/** The tree of a cached release, unless it is missing or torn. */
export function readPack(folder: string): Folder | undefined {
  const listing = readJson<Listing>(join(folder, listingFile));
  const size = ifExists(() => statSync(join(folder, contentFile)).size);
  if (listing === undefined || size === undefined || listing.size !== size) return undefined;
  const origin = originOf(folder, listing);
  const root: Draft = new Map();
  for (const path of listing.folders) draftAt(root, path.split('/'));
  for (const { path, id, executable } of listing.files) {
    const names = path.split('/');
    draftAt(root, names.slice(0, -1)).set(names.at(-1) ?? '', { kind: 'file', id, executable, origin });
  }
  return finished(root);
}

function draftAt(root: Draft, names: readonly string[]): Draft {
  let draft = root;
  for (const name of names) {
    const child = draft.get(name);
    const next: Draft = child instanceof Map ? child : new Map<string, Draft | Node>();
    draft.set(name, next);
    draft = next;
  }
  return draft;
}

function finished(draft: Draft): Folder {
  return folderOf([...draft].map(([name, child]) => [name, child instanceof Map ? finished(child) : child]));
}

function originOf(folder: string, listing: Listing): Origin {
  const byId = new Map(listing.files.map((file) => [file.id, file]));
  return {
    async read(id) {
      const file = byId.get(id);
      if (file === undefined) throw new Error(`${folder} does not hold ${id}.`);
      return file.size > largestWhole ? checkedContent(folder, file) : buffer(checkedContent(folder, file));
    },
  };
}

async function* checkedContent(folder: string, { id, offset, size }: PackedFile): AsyncIterable<Buffer> {
  if (size === 0) return;
  const hash = createHash('sha256');
  const range = { start: offset, end: offset + size - 1 };
  for await (const chunk of createReadStream(join(folder, contentFile), range) as AsyncIterable<Buffer>) {
    hash.update(chunk);
    yield chunk;
  }
  if (hash.digest('hex') === id) return;
  rmSync(folder, { recursive: true, force: true });
  throw new Failure('forge_cache_damaged', `The download in ${folder} was damaged. The next run gets it again.`);
}
