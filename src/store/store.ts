import { chmodSync, chownSync, closeSync, existsSync, openSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { makeFolder, writeAtomically, type Owner } from '../system/files.js';
import { takeLock } from '../system/lock.js';
import { Catalog } from './catalog.js';
import { checkFormat, formatVersion, storePath } from './layout.js';
import type { Spare } from './spares.js';

export interface StoreOptions {
  readonly dir: string;
  /** This target's folder in `state_dir`. */
  readonly stateFolder: string;
  readonly owner: Owner | undefined;
  readonly copies: boolean;
  readonly absoluteLinks: boolean;
}

/** One `<dir>/.gitroots`. Whatever changes it holds `lockStore`. */
export interface Store extends StoreOptions {
  readonly catalog: Catalog;
  /** By pool. */
  readonly spares: Map<string, Spare>;
}

export function openStore(options: StoreOptions): Store {
  return { ...options, catalog: new Catalog(storePath(options.dir, 'catalog'), options.owner), spares: new Map() };
}

/** Makes the store if it is missing, waits until no other run can change it, and gives the function that ends that. */
export async function lockStore(store: Store, signal: AbortSignal): Promise<() => void> {
  const { dir, owner } = store;
  const root = storePath(dir);
  const lock = join(root, 'lock');
  checkFormat(root);
  if (!existsSync(lock)) {
    makeFolder(dir, { owner });
    makeFolder(root, { owner, mode: 0o750 });
    closeSync(openSync(lock, 'a', 0o600));
    if (owner) chownSync(lock, owner.uid, owner.gid);
  }
  const unlock = await takeLock(lock, signal);
  try {
    if (!checkFormat(root)) writeAtomically(join(root, 'format'), `${formatVersion}\n`, { owner, durable: true });
    protect(root, owner);
    makeFolder(join(root, 'generations'), { owner });
    return unlock;
  } catch (error) {
    unlock();
    throw error;
  }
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
