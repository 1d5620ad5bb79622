import * as fs from 'node:fs';
import { dirname } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { crc32 } from 'node:zlib';
import pLimit from 'p-limit';
import { Failure } from '../system/errors.js';
import type { File, Folder, Node } from '../plan/manifest.js';
import { childPath } from '../plan/paths.js';
import { digest } from '../system/digest.js';
import { makeFolder } from '../system/files.js';
import type { Stamp } from './catalog.js';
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

/** An entry that was edited through one of its links. The handler may move it away before it is replaced. */
export type OnEdited = (entry: string, path: string) => void;

/** Sees to it that pools hold the content of manifests, checking each entry once. It lasts for one run. */
export class ContentSupply {
  private readonly written = new Set<string>();
  private readonly pools = new Map<string, Map<string, Promise<void> | true>>();
  private readonly limit = pLimit(64);

  constructor(private readonly store: Store) {}

  async provide(pool: string, nodes: readonly (readonly [string, Node])[], onEdited?: OnEdited): Promise<void> {
    const { store } = this;
    const folder = poolPath(store, pool);
    store.catalog.refresh();
    const state = this.pools.get(pool) ?? new Map<string, Promise<void> | true>();
    this.pools.set(pool, state);
    makeFolder(storePath(store.dir, 'content'), { owner: store.owner });
    makeFolder(folder, { owner: store.owner });
    const writes = new Set<Promise<void>>();
    const entered: Folder[] = [];
    const visit = (path: string, node: Node): void => {
      if (node.kind === 'folder' && !state.has(`d${node.id}`)) {
        entered.push(node);
        for (const [name, child] of node.entries) visit(childPath(path, name), child);
      }
      if (node.kind !== 'file') return;
      const name = entryName(node);
      if (!state.has(name)) {
        const entry = `${folder}/${name}`;
        const write = async (): Promise<void> => {
          try {
            await this.write(entry, node, path);
            this.written.add(entry);
            state.set(name, true);
          } catch (error) {
            state.delete(name);
            throw error;
          }
        };
        state.set(name, this.isIntact(entry, node, () => onEdited?.(entry, path)) || this.limit(write));
      }
      const pending = state.get(name);
      if (pending instanceof Promise) writes.add(pending);
    };
    for (const [path, node] of nodes) visit(path, node);
    // No write may go on after the run has given up its lock.
    for (const result of await Promise.allSettled(writes)) if (result.status === 'rejected') throw result.reason;
    for (const { id } of entered) state.set(`d${id}`, true);
  }

  /** The entries that are written but not yet flushed, with their folders. */
  unflushed(): { readonly paths: readonly string[]; flushed(): void } {
    const entries = [...this.written];
    const paths = [...entries, ...new Set(entries.map((entry) => dirname(entry)))];
    return { paths, flushed: () => entries.forEach((entry) => this.written.delete(entry)) };
  }

  /** After entries were removed or edited: has every one checked again. */
  forget(): void {
    this.pools.clear();
    for (const entry of this.written) if (!fs.existsSync(entry)) this.written.delete(entry);
  }

  private isIntact(entry: string, file: File, edited: () => void): boolean {
    const stamp = this.store.catalog.stamp(file.id);
    const stats = stamp && fs.lstatSync(entry, { throwIfNoEntry: false });
    if (!stamp || !stats) return false;
    const same =
      stats.size === stamp.size && sameMtime(mtimeOf(stats), stamp.mtime) && (stats.mode & 0o7777) === modeOf(file);
    // One that nothing links to was left by a run that died.
    if (!same && stats.nlink > 1) edited();
    return same && isOwnedBy(stats, this.store.owner);
  }

  /** The mtime is set last, so an entry that was cut off never passes for intact. */
  private async write(entry: string, file: File, path: string): Promise<void> {
    const { store } = this;
    if (file.origin === undefined) throw new Failure('content_missing', `The stored content of "${path}" is lost.`);
    const content = await file.origin.read(file.id);
    // Always a new inode: the old one may be in a generation that must not change.
    if (fs.existsSync(entry)) fs.unlinkSync(entry);
    this.written.delete(entry);
    const fd = fs.openSync(entry, 'wx', 0o600);
    try {
      let [size, crc] = [0, 0];
      for await (const chunk of content instanceof Uint8Array ? [content] : content) {
        fs.writeFileSync(fd, chunk);
        size += chunk.length;
        crc = crc32(chunk, crc);
      }
      if (store.owner) fs.fchownSync(fd, store.owner.uid, store.owner.gid);
      fs.fchmodSync(fd, modeOf(file));
      const { mtime } = this.stampFor(file.id, size, crc);
      fs.futimesSync(fd, asSeconds(mtime), asSeconds(mtime));
    } catch (error) {
      fs.rmSync(entry, { force: true });
      throw error;
    } finally {
      fs.closeSync(fd);
    }
    // Generated and downloaded content comes with no wait for input, and webhooks have to get their turn.
    if (this.limit.pendingCount > 0) await setImmediate();
  }

  private stampFor(id: string, size: number, crc: number): Stamp {
    let stamp = this.store.catalog.stamp(id);
    if (stamp?.size !== size || stamp.crc !== crc) {
      this.store.catalog.addStamp(id, (stamp = { size, crc, mtime: nextMtime(this.store) }));
    }
    return stamp;
  }
}
