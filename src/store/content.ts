import { randomUUID } from 'node:crypto';
import * as fs from 'node:fs';
import { setImmediate } from 'node:timers/promises';
import { promisify } from 'node:util';
import { crc32 } from 'node:zlib';
import pLimit, { type LimitFunction } from 'p-limit';
import { Failure, errorCode } from '../system/errors.js';
import type { File, Folder, Node } from '../plan/manifest.js';
import { childPath } from '../plan/paths.js';
import { digest } from '../system/digest.js';
import { makeFolder } from '../system/files.js';
import type { Stamp } from './catalog.js';
import { flush } from './flush.js';
import { storePath } from './layout.js';
import { asSeconds, mtimeOf, nextMtime, sameMtime } from './mtimes.js';
import { isOwnedBy, type Store } from './store.js';

export const sharedPool = 'shared';

/** A protected environment has a pool of its own, so that no edit elsewhere reaches it through a hard link. */
export function poolOf(environment: string, isProtected: boolean): string {
  return isProtected ? `own-${digest(environment, 12)}` : sharedPool;
}

export function poolPath(store: Store, pool: string): string {
  return storePath(store.dir, 'content', pool);
}

/** The mode belongs to the inode, so an executable copy is an entry of its own. */
export function entryName(file: File): string {
  return file.executable ? `${file.id}x` : file.id;
}

export function modeOf(file: File): number {
  return file.executable ? 0o755 : 0o644;
}

/** Unflushed bytes slow down every other flush on the disk, a protected environment's too. */
const mostUnflushedBytes = 8 * 1024 * 1024;

/** So much can be written under the lock. */
const smallBytes = 64 * 1024;

const fdatasync = promisify(fs.fdatasync);

/** Flushes `paths`, and all that was written to these pools. */
export async function flushWithContent(store: Store, pools: Iterable<string>, paths: string[]): Promise<void> {
  const written = [...pools].map((pool) => [pool, [...(store.unflushed.get(pool) ?? [])]] as const);
  const content = written.flatMap(([pool, entries]) => (entries.length > 0 ? [...entries, poolPath(store, pool)] : []));
  await flush(store.dir, [...paths, ...content]);
  for (const [pool, entries] of written) for (const entry of entries) store.unflushed.get(pool)?.delete(entry);
}

interface Pool {
  /** By entry, and by `d` and the id for a whole folder. */
  readonly checked: Map<string, Promise<void> | true>;
  readonly limit: LimitFunction;
}

/** Sees to it that pools hold the content of manifests, checking each entry once. Use it only under `building`. */
export class ContentSupply {
  private readonly pools = new Map<string, Pool>();
  private turn: Promise<unknown> | undefined;

  constructor(
    private readonly store: Store,
    private readonly signal: AbortSignal,
  ) {}

  async provide(pool: string, nodes: readonly (readonly [string, Node])[], onEdited?: () => void): Promise<void> {
    const { store } = this;
    const folder = poolPath(store, pool);
    store.catalog.refresh();
    const { checked, limit }: Pool = this.pools.get(pool) ?? { checked: new Map(), limit: pLimit(64) };
    this.pools.set(pool, { checked, limit });
    makeFolder(storePath(store.dir, 'content'), { owner: store.owner });
    makeFolder(folder, { owner: store.owner });
    const writes = new Set<Promise<void>>();
    const entered: Folder[] = [];
    const visit = (path: string, node: Node): void => {
      if (node.kind === 'folder' && !checked.has(`d${node.id}`)) {
        entered.push(node);
        for (const [name, child] of node.entries) visit(childPath(path, name), child);
      }
      if (node.kind !== 'file') return;
      const name = entryName(node);
      if (!checked.has(name)) {
        const entry = `${folder}/${name}`;
        const write = async (): Promise<void> => {
          try {
            await this.write(entry, node, path);
            store.unflushed.set(pool, (store.unflushed.get(pool) ?? new Set<string>()).add(entry));
            checked.set(name, true);
          } catch (error) {
            checked.delete(name);
            throw error;
          }
          if (limit.pendingCount > 0) await this.nextTurn();
        };
        checked.set(name, this.isIntact(entry, node, onEdited) || limit(write));
      }
      const pending = checked.get(name);
      if (pending instanceof Promise) writes.add(pending);
    };
    for (const [path, node] of nodes) visit(path, node);
    // No write may go on after the run has given up `building`.
    for (const result of await Promise.allSettled(writes)) if (result.status === 'rejected') throw result.reason;
    for (const { id } of entered) checked.set(`d${id}`, true);
  }

  /**
   * Generated and downloaded content comes with no wait for input, and webhooks have to get their turn. All writers go
   * on together, so that git gets their next questions in one piece.
   */
  private nextTurn(): Promise<unknown> {
    return (this.turn ??= setImmediate().then(() => (this.turn = undefined)));
  }

  private isIntact(entry: string, file: File, edited?: () => void): boolean {
    const stamp = this.store.catalog.stamp(file.id);
    const stats = stamp && fs.lstatSync(entry, { throwIfNoEntry: false });
    if (!stamp || !stats) return false;
    const same =
      stats.size === stamp.size && sameMtime(mtimeOf(stats), stamp.mtime) && (stats.mode & 0o7777) === modeOf(file);
    // One that nothing links to was left by a run that died.
    if (!same && stats.nlink > 1) edited?.();
    return same && isOwnedBy(stats, this.store.owner);
  }

  private async write(entry: string, file: File, path: string): Promise<void> {
    if (file.origin === undefined) throw new Failure('content_missing', `The stored content of "${path}" is lost.`);
    const content = await file.origin.read(file.id);
    const isSmall = content instanceof Uint8Array && content.length <= smallBytes;
    if (isSmall && (await this.store.lock.run(() => this.create(entry, file, content), this.signal))) return;
    await this.replace(entry, file, content instanceof Uint8Array ? [content] : content);
  }

  /** Under the lock. Writes an entry in its place, which saves a rename, or gives false if there is one already. */
  private create(entry: string, file: File, content: Uint8Array): boolean {
    let fd: number;
    try {
      fd = fs.openSync(entry, 'wx', 0o600);
    } catch (error) {
      if (errorCode(error) === 'EEXIST') return false;
      throw error;
    }
    try {
      fs.writeFileSync(fd, content);
      this.finish(fd, file, content.length, crc32(content));
      return true;
    } catch (error) {
      fs.rmSync(entry, { force: true });
      throw error;
    } finally {
      fs.closeSync(fd);
    }
  }

  /** The entry appears whole, as another run may link to it at once. It is a new inode: the old one may be live. */
  private async replace(entry: string, file: File, chunks: Iterable<Uint8Array> | AsyncIterable<Uint8Array>) {
    const temporary = `${entry}.${randomUUID()}`;
    const fd = fs.openSync(temporary, 'wx', 0o600);
    let isPlaced = false;
    try {
      let [size, crc, flushed] = [0, 0, 0];
      for await (const chunk of chunks) {
        fs.writeFileSync(fd, chunk);
        size += chunk.length;
        crc = crc32(chunk, crc);
        if (size - flushed < mostUnflushedBytes) continue;
        await fdatasync(fd);
        flushed = size;
      }
      await this.store.lock.run(() => {
        if (this.isIntact(entry, file)) return;
        this.finish(fd, file, size, crc);
        fs.renameSync(temporary, entry);
        isPlaced = true;
      }, this.signal);
    } finally {
      fs.closeSync(fd);
      if (!isPlaced) fs.rmSync(temporary, { force: true });
    }
  }

  /** Under the lock. Until it has its mode and mtime, no run takes an entry for intact. */
  private finish(fd: number, file: File, size: number, crc: number): void {
    const { owner } = this.store;
    if (owner) fs.fchownSync(fd, owner.uid, owner.gid);
    fs.fchmodSync(fd, modeOf(file));
    const { mtime } = this.stampFor(file.id, size, crc);
    fs.futimesSync(fd, asSeconds(mtime), asSeconds(mtime));
  }

  private stampFor(id: string, size: number, crc: number): Stamp {
    let stamp = this.store.catalog.stamp(id);
    if (stamp?.size !== size || stamp.crc !== crc) {
      this.store.catalog.addStamp(id, (stamp = { size, crc, mtime: nextMtime(this.store) }));
    }
    return stamp;
  }
}
