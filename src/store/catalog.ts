import * as fs from 'node:fs';
import { LRUCache } from 'lru-cache';
import { Failure } from '../system/errors.js';
import { folderOf, identity, type Folder, type Node } from '../plan/manifest.js';
import { ifExists, parseJson, writeAtomically, writeNew, type Owner } from '../system/files.js';
import type { Generation } from './generation.js';
import { storePath } from './layout.js';

/** What each copy of one content looks like on disk. */
export interface Stamp {
  readonly size: number;
  /** In microseconds. No two contents have the same. */
  readonly mtime: number;
  readonly crc: number;
}

/** The manifest of a generation, for a reader that holds no lock. */
export function readManifest(dir: string, generation: Generation): Folder {
  const catalog = new Catalog(storePath(dir, 'catalog'), undefined);
  try {
    const manifest = catalog.manifest(generation.manifest);
    if (manifest !== undefined) return manifest;
    throw new Failure(
      'manifest_missing',
      `The manifest of ${generation.environment} is lost. Run "gitroots verify --repair".`,
    );
  } finally {
    catalog.close();
  }
}

/**
 * The manifests and stamps of one store, in a file of lines that grows until it is compacted:
 *
 *     c <content id> <size> <mtime> <crc32>
 *     f <folder id> <JSON list of [name, identity]>
 *
 * A folder is written once, after its children, so a push adds only the folders on the way to what it changed.
 */
export class Catalog {
  private readonly stamps = new Map<string, Stamp>();
  private readonly places = new Map<string, readonly [start: number, length: number]>();
  private readonly folders = new LRUCache<string, Folder>({
    maxSize: 60_000,
    sizeCalculation: ({ entries }) => entries.size + 1,
  });
  private unsaved: string[] = [];
  /** Held open so that no later file gets its inode number. */
  private fd: number | undefined;
  /** Where the last whole line ends. */
  private end = 0;
  latestMtime = 0;

  constructor(
    readonly file: string,
    private readonly owner: Owner | undefined,
  ) {}

  /** Catches up with other processes. Call it before `stamp`. */
  refresh(): void {
    const now = ifExists(() => fs.statSync(this.file));
    const same = this.fd !== undefined && now !== undefined && fs.fstatSync(this.fd).ino === now.ino;
    if (this.fd !== undefined && (!same || now.size < this.end)) this.close();
    if (now === undefined) return;
    this.fd ??= fs.openSync(this.file, 'r');
    if (now.size > this.end) this.index(this.bytes(this.end, now.size - this.end));
  }

  stamp(id: string): Stamp | undefined {
    return this.stamps.get(id);
  }

  addStamp(id: string, stamp: Stamp): void {
    this.stamps.set(id, stamp);
    this.unsaved.push(id);
  }

  /** `undefined` if any part of it is lost. */
  manifest(id: string): Folder | undefined {
    this.refresh();
    return this.folder(id);
  }

  /** Under the lock, like `addStamp` and `compact`. Appends these manifests and all new stamps. The caller flushes the file. */
  save(manifests: readonly Folder[]): void {
    this.refresh();
    const text = this.lines(this.unsaved, manifests, (id) => this.places.has(id));
    if (this.fd === undefined) writeNew(this.file, '', { owner: this.owner });
    // A writer that died may have left part of a line.
    else if (fs.fstatSync(this.fd).size > this.end) fs.truncateSync(this.file, this.end);
    fs.appendFileSync(this.file, text);
    this.unsaved = [];
    this.refresh();
  }

  /** Another process must not give the same content another stamp. If this fails, the next `save` says why. */
  saveStamps(): void {
    try {
      if (this.unsaved.length > 0) this.save([]);
    } catch {
      // They stay unsaved.
    }
  }

  /** Drops all but these manifests and stamps, if that makes it smaller by a third. */
  compact(manifests: readonly Folder[], contents: ReadonlySet<string>): void {
    const text = this.lines(contents, manifests, () => false);
    if (Buffer.byteLength(text) > (this.end * 2) / 3) return;
    writeAtomically(this.file, text, { owner: this.owner, durable: true });
    this.refresh();
  }

  close(): void {
    if (this.fd !== undefined) fs.closeSync(this.fd);
    for (const map of [this.stamps, this.places, this.folders]) map.clear();
    this.fd = undefined;
    this.unsaved = [];
    this.end = 0;
  }

  private lines(contents: Iterable<string>, manifests: readonly Folder[], isSaved: (id: string) => boolean): string {
    let text = '';
    for (const id of contents) {
      const stamp = this.stamps.get(id);
      if (stamp) text += `c ${id} ${stamp.size} ${stamp.mtime} ${stamp.crc}\n`;
    }
    const written = new Set<string>();
    const write = (folder: Folder): void => {
      if (written.has(folder.id) || isSaved(folder.id)) return;
      written.add(folder.id);
      for (const node of folder.entries.values()) if (node.kind === 'folder') write(node);
      text += `f ${folder.id} ${JSON.stringify([...folder.entries].map(([name, node]) => [name, identity(node)]))}\n`;
      this.folders.set(folder.id, folder);
    };
    manifests.forEach(write);
    return text;
  }

  private index(bytes: Buffer): void {
    let start = 0;
    for (let end = bytes.indexOf(10); end !== -1; start = end + 1, end = bytes.indexOf(10, start)) {
      const gap = bytes.indexOf(32, start + 2);
      if (gap === -1 || gap > end) continue;
      const id = bytes.toString('latin1', start + 2, gap);
      if (bytes[start] === 0x66) this.places.set(id, [this.end + gap + 1, end - gap - 1]);
      if (bytes[start] !== 0x63) continue;
      const [size = NaN, mtime = NaN, crc = NaN] = bytes
        .toString('latin1', gap + 1, end)
        .split(' ')
        .map(Number);
      if (!Number.isInteger(size + mtime + crc)) continue;
      this.stamps.set(id, { size, mtime, crc });
      this.latestMtime = Math.max(this.latestMtime, mtime);
    }
    this.end += start;
  }

  private folder(id: string): Folder | undefined {
    const place = this.places.get(id);
    if (place === undefined) return undefined;
    let folder = this.folders.get(id);
    if (folder !== undefined) return folder;
    const listing = parseJson<[string, string][]>(this.bytes(...place).toString()) ?? [];
    const children: [string, Node][] = [];
    for (const [name, text] of listing) {
      const node = this.node(text);
      if (node !== undefined) children.push([name, node]);
    }
    folder = folderOf(children);
    // Forgetting a damaged folder makes the next `save` write it again.
    if (folder.id !== id) return void this.places.delete(id);
    this.folders.set(id, folder);
    return folder;
  }

  private node(text: string): Node | undefined {
    if (text.startsWith('d')) return this.folder(text.slice(1));
    if (text.startsWith('l')) return { kind: 'link', target: text.slice(1) };
    return { kind: 'file', id: text.slice(1), executable: text.startsWith('x') };
  }

  private bytes(start: number, length: number): Buffer {
    const buffer = Buffer.allocUnsafe(length);
    return buffer.subarray(0, this.fd === undefined ? 0 : fs.readSync(this.fd, buffer, 0, length, start));
  }
}
