import { lstatSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import type { Folder } from '../plan/manifest.js';
import { listFolder, removeTree } from '../system/files.js';
import { tryLock } from '../system/lock.js';
import { entryName, poolPath } from './content.js';
import { listGenerations } from './generations.js';
import { storePath } from './layout.js';
import { readRecord } from './live.js';
import { spareManifests } from './spares.js';
import { lockFile, type Store } from './store.js';

const monthMs = 30 * 86_400_000;
/** For how long clean-up may keep a build waiting. */
const sliceMs = 20;

/** Runs `work` if no process is building, and gives nothing if one is. Builds wait for it, so it has to be short. */
export async function betweenBuilds<T>(store: Store, work: () => T | Promise<T>): Promise<T | undefined> {
  const unlock = await tryLock(lockFile(store, 'building'));
  try {
    return unlock && (await work());
  } finally {
    await unlock?.();
  }
}

/**
 * Removes the content that no generation or spare holds. A tree keeps its files even if their entries go. It gives way
 * to any build, and says whether it has finished.
 */
export async function collectContent(store: Store, signal: AbortSignal): Promise<boolean> {
  const used = new UsedContent(store);
  await used.catchUp();
  const unused = listFolder(storePath(store.dir, 'content')).flatMap((pool) =>
    [...listFolder(poolPath(store, pool)), ''].flatMap((name) => (used.has(pool, name) ? [] : { pool, name })),
  );
  const removeSome = async (): Promise<'more' | 'done'> => {
    await used.catchUp();
    const end = performance.now() + sliceMs;
    for (const [at, { pool, name }] of unused.entries()) {
      if (!used.has(pool, name)) rmSync(join(poolPath(store, pool), name), { recursive: true, force: true });
      if (performance.now() < end) continue;
      unused.splice(0, at + 1);
      return 'more';
    }
    await store.lock.run(() => store.catalog.compact(used.manifests, used.contents), signal);
    return 'done';
  };
  for (;;) {
    signal.throwIfAborted();
    const progress = await betweenBuilds(store, removeSome);
    if (progress !== 'more') return progress === 'done';
  }
}

class UsedContent {
  readonly contents = new Set<string>();
  readonly manifests: Folder[] = [];
  private readonly pools = new Map<string, Set<string>>();
  private readonly generations = new Set<string>();

  constructor(private readonly store: Store) {}

  /** With no name, whether the pool is in use at all. */
  has(pool: string, name: string): boolean {
    return name === '' ? this.pools.has(pool) : this.pools.get(pool)?.has(name) === true;
  }

  /** Reads the manifests that it has not read yet. */
  async catchUp(): Promise<void> {
    const { store } = this;
    for (const [pool, manifest] of spareManifests(store)) this.add(pool, manifest);
    for (const id of listGenerations(store).keys()) {
      const generation = this.generations.has(id) ? undefined : readRecord(store.dir, id);
      if (generation === undefined) continue;
      this.generations.add(id);
      this.add(generation.pool, store.catalog.manifest(generation.manifest));
      await setImmediate();
    }
  }

  private add(pool: string, manifest: Folder | undefined): void {
    if (manifest === undefined) return;
    const names = this.pools.get(pool) ?? new Set<string>();
    const mark = (folder: Folder): void => {
      if (names.has(`d${folder.id}`)) return;
      names.add(`d${folder.id}`);
      for (const node of folder.entries.values()) {
        if (node.kind === 'folder') mark(node);
        if (node.kind !== 'file') continue;
        names.add(entryName(node));
        this.contents.add(node.id);
      }
    };
    this.pools.set(pool, names);
    this.manifests.push(manifest);
    mark(manifest);
  }
}

/** Removes hand edits and the history of removed environments after a month, and what killed runs have left. */
export async function collectLeftovers(store: Store): Promise<void> {
  const ageOf = (path: string): number =>
    Date.now() - (lstatSync(path, { throwIfNoEntry: false })?.mtimeMs ?? Infinity);
  const directories = store.listing.current();
  for (const shelf of ['edited', 'history']) {
    for (const name of listFolder(storePath(store.dir, shelf))) {
      const path = storePath(store.dir, shelf, name);
      if (!directories.has(name) && ageOf(path) > monthMs) await removeTree(path);
    }
  }
  for (const folder of [storePath(store.dir), storePath(store.dir, 'history'), store.stateFolder]) {
    for (const path of listFolder(folder).flatMap((name) => (/^\..*\.tmp$/.test(name) ? join(folder, name) : []))) {
      // Another process may be writing a new one.
      if (ageOf(path) > 60_000) rmSync(path, { force: true });
    }
  }
  const copies = join(store.stateFolder, 'copies');
  for (const name of (await betweenBuilds(store, () => listFolder(copies))) ?? []) await removeTree(join(copies, name));
}
