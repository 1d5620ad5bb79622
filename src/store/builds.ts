import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import type { Folder } from '../plan/manifest.js';
import { directoryOf } from '../plan/naming.js';
import { runCommand } from '../system/command.js';
import { makeFolder, removeTree, writeNew } from '../system/files.js';
import { shareLock, type Unlock } from '../system/lock.js';
import { ContentSupply, flushWithContent } from './content.js';
import type { Generation } from './generation.js';
import { removeGeneration } from './generations.js';
import { generationPath, recordPath, storePath } from './layout.js';
import { updateMasterState } from './master-state.js';
import { takeSpare } from './spares.js';
import { lockFile, type Store } from './store.js';
import { buildTree, inspectTree } from './tree.js';

/** A whole tree beside the live one. Until it has a record, it is garbage to any later run. */
export interface Staged {
  readonly generation: Generation;
  readonly manifest: Folder;
  readonly unflushed: readonly string[];
}

/** A flush costs the same for one environment as for many, so a long run seals them in batches. */
const batchMs = 1000;

/** One run's building in a store. From `open` to `close`, no clean-up takes content or unfinished trees. */
export class Builds {
  private supply: ContentSupply;
  private opening: Promise<Unlock> | undefined;
  private readonly ids = new Set<string>();
  private readonly fromSpares: Staged[] = [];
  private metEdit = false;
  private leftGarbage = false;
  private batch: { readonly members: Staged[]; readonly sealed: Promise<void> } | undefined;
  private readonly batches = pLimit(1);
  private batchDueAt = 0;

  constructor(
    private readonly store: Store,
    private readonly signal: AbortSignal,
  ) {
    this.supply = new ContentSupply(store, signal);
  }

  /** Before `stage`. Content that was collected earlier shows there as `content_missing`. */
  async open(): Promise<void> {
    const { store, signal } = this;
    this.opening ??= shareLock(lockFile(store, 'building'), signal);
    await Promise.all([this.opening, store.lock.run(() => {}, signal)]);
  }

  async stage(generation: Generation, manifest: Folder): Promise<Staged> {
    const { store } = this;
    const { id, pool } = generation;
    const path = generationPath(store.dir, id);
    const onEdited = (): void => void (this.metEdit = true);
    for (const ids of [this.ids, store.building]) ids.add(id);
    const from = takeSpare(store, pool, path);
    try {
      const unflushed = await buildTree(store, this.supply, { path, pool, manifest, from, onEdited });
      const staged = { generation, manifest, unflushed };
      if (from !== undefined) this.fromSpares.push(staged);
      return staged;
    } catch (error) {
      await this.discard({ generation, manifest });
      // The fault may have been the spare's.
      if (from !== undefined) return this.stage(generation, manifest);
      throw error;
    }
  }

  /** Commands work in a copy under `state_dir`: what they write there reaches neither the store nor an environment. */
  async withCopy<T>(
    environment: string,
    pool: string,
    manifest: Folder,
    use: (path: string) => Promise<T>,
  ): Promise<T> {
    await this.open();
    const copies = join(this.store.stateFolder, 'copies');
    makeFolder(copies, { mode: 0o700 });
    const parent = mkdtempSync(`${copies}/`);
    try {
      const path = join(parent, directoryOf(environment));
      await buildTree(this.store, this.supply, { path, pool, manifest, isPrivate: true });
      return await use(path);
    } finally {
      await removeTree(parent).catch(async () => {
        // A command may have made a folder read-only.
        await runCommand(['chmod', '-R', 'u+rwX', parent], { timeout: 60 });
        await removeTree(parent);
      });
    }
  }

  /**
   * Records a generation and flushes all that it is made of. Only then may it be switched to. With `moreIsComing`, it
   * joins a batch.
   */
  seal(staged: Staged, moreIsComing?: () => boolean): Promise<void> {
    if (moreIsComing === undefined) return this.sealAll([staged]);
    const members: Staged[] = [];
    const sealBatch = async (): Promise<void> => {
      while (performance.now() < this.batchDueAt && moreIsComing()) await sleep(10);
      this.batch = undefined;
      await this.sealAll(members).finally(() => (this.batchDueAt = performance.now() + batchMs));
    };
    this.batch ??= { members, sealed: this.batches(sealBatch) };
    this.batch.members.push(staged);
    return this.batch.sealed;
  }

  /** For a generation that will not go live. What cannot be removed now is garbage to a later run. */
  async discard({ generation, manifest }: Omit<Staged, 'unflushed'>): Promise<void> {
    this.leftGarbage = true;
    await removeGeneration(this.store, generation.id, manifest.count).catch(() => {});
  }

  /** Whether it has met a sign of a hand edit. A spare's files may have been edited since they were linked. */
  async looksEdited(): Promise<boolean> {
    for (const { generation, manifest } of this.fromSpares.splice(0)) {
      if ((await inspectTree(this.store, generation, manifest, false)).length > 0) return true;
    }
    return this.metEdit;
  }

  /** It can be opened again, and then checks every entry anew. */
  async close(): Promise<void> {
    const { store, signal, opening } = this;
    this.opening = undefined;
    this.supply = new ContentSupply(store, signal);
    for (const id of this.ids) store.building.delete(id);
    this.ids.clear();
    // A full disk may refuse this. The daily tidying collects content in any case.
    if (this.leftGarbage) await updateMasterState(store, (state) => (state.garbage = true), { signal }).catch(() => {});
    this.leftGarbage = false;
    await opening?.then(
      (unlock) => unlock(),
      () => {},
    );
  }

  private async sealAll(batch: readonly Staged[]): Promise<void> {
    const { store } = this;
    const paths = new Set([store.catalog.file, storePath(store.dir, 'generations')]);
    await store.lock.run(() => store.catalog.save(batch.map(({ manifest }) => manifest)), this.signal);
    for (const { generation, unflushed } of batch) {
      const record = recordPath(store.dir, generation.id);
      writeNew(record, `${JSON.stringify(generation)}\n`, { owner: store.owner });
      for (const path of [record, ...unflushed]) paths.add(path);
    }
    await flushWithContent(store, new Set(batch.map(({ generation }) => generation.pool)), [...paths]);
  }
}
