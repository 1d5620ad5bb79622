import { chmodSync, chownSync, closeSync, existsSync, openSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { BriefLock } from '../system/brief-lock.js';
import { makeFolder, writeAtomically, type Owner } from '../system/files.js';
import { Catalog } from './catalog.js';
import { checkFormat, formatVersion, storePath } from './layout.js';
import { Listing } from './listing.js';

export interface StoreOptions {
  readonly dir: string;
  /** This target's folder in `state_dir`. */
  readonly stateFolder: string;
  readonly owner: Owner | undefined;
  readonly copies: boolean;
  readonly absoluteLinks: boolean;
}

/** One `<dir>/.gitroots`. */
export interface Store extends StoreOptions {
  /** Covers each switch, and each write to what processes share: the catalog, pins, history and the master's state. */
  readonly lock: BriefLock;
  readonly catalog: Catalog;
  readonly listing: Listing;
  /** Entries that are written but not yet flushed, by pool. */
  readonly unflushed: Map<string, Set<string>>;
  /** The generations that this process is building. */
  readonly building: Set<string>;
  /** The replaced generations whose hand edits this process has kept. Only then does their grace begin. */
  readonly searched: Set<string>;
}

/** It touches nothing. The store is made when its lock is first taken. */
export function openStore(options: StoreOptions): Store {
  const { dir, owner } = options;
  const root = storePath(dir);
  const catalog = new Catalog(join(root, 'catalog'), owner);
  const lock = new BriefLock(join(root, 'lock'), {
    prepare: () => void lockFile(options, 'lock'),
    taken() {
      if (!checkFormat(root)) writeAtomically(join(root, 'format'), `${formatVersion}\n`, { owner, durable: true });
      protect(root, owner);
      makeFolder(join(root, 'generations'), { owner });
      catalog.refresh();
    },
    leaving: () => catalog.saveStamps(),
  });
  return {
    ...options,
    lock,
    catalog,
    listing: new Listing(dir),
    unflushed: new Map(),
    building: new Set(),
    searched: new Set(),
  };
}

/** Gives back its descriptors. It opens them again if it is used again. */
export function closeStore({ lock, catalog }: Store): void {
  lock.release();
  catalog.close();
}

/** The path of a lock in the store, which is made if it is missing. */
export function lockFile({ dir, owner }: StoreOptions, name: string): string {
  const file = storePath(dir, name);
  checkFormat(storePath(dir));
  if (!existsSync(file)) {
    makeFolder(dir, { owner });
    makeFolder(storePath(dir), { owner, mode: 0o750 });
    closeSync(openSync(file, 'a', 0o600));
    if (owner) chownSync(file, owner.uid, owner.gid);
  }
  return file;
}

export function isOwnedBy(stats: { uid: number; gid: number }, owner: Owner | undefined): boolean {
  return owner === undefined || ([-1, stats.uid].includes(owner.uid) && [-1, stats.gid].includes(owner.gid));
}

/** With a group set, other local users cannot read pillar. */
function protect(root: string, owner: Owner | undefined): void {
  const stats = statSync(root);
  const mode = owner !== undefined && owner.gid !== -1 ? 0o750 : 0o755;
  if (owner && !isOwnedBy(stats, owner)) chownSync(root, owner.uid, owner.gid);
  if ((stats.mode & 0o777) !== mode) chmodSync(root, mode);
}
