import { statSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { LRUCache } from 'lru-cache';
import type { Folder } from '../plan/manifest.js';
import type { Refs } from '../plan/refs.js';
import { BriefLock } from '../system/brief-lock.js';
import { digest } from '../system/digest.js';
import { ifExists, makeFolder, readText, writeAtomically } from '../system/files.js';
import { withLock } from '../system/lock.js';
import { readCommit } from './commits.js';
import { ObjectReader } from './objects.js';
import { formatRefList, parseRefList } from './ref-list.js';
import { treeReader } from './trees.js';

export function mirrorsFolder(stateDir: string): string {
  return join(stateDir, 'mirrors');
}

export function mirrorFolder(stateDir: string, url: string): string {
  const label = (/([\w.-]+?)(\.git)?\/*$/.exec(url)?.[1] ?? 'remote').slice(-40).replace(/^\./, '_');
  return join(mirrorsFolder(stateDir), `${label}-${digest(url, 16)}`);
}

/**
 * One remote's bare repository. Its refs are read from a file that is written only after a good fetch, so a fetch that
 * is killed or refused changes nothing that a plan sees.
 */
export class Mirror {
  readonly gitDir: string;
  readonly objects: ObjectReader;
  /** Whether the remote had few refs of any kind when this process last listed it. */
  hasShortListing = false;
  private readonly readTree: (id: string) => Promise<Folder>;
  private readonly trees = new LRUCache<string, string>({ max: 50 });
  private readonly refsFile: string;
  private readonly refsLock: BriefLock;
  private cached: { readonly text: string; readonly refs: Refs } | undefined;

  constructor(readonly folder: string) {
    this.gitDir = join(folder, 'repository.git');
    this.refsFile = join(folder, 'fetched');
    this.refsLock = new BriefLock(`${this.refsFile}.lock`, { prepare: () => makeFolder(folder, { mode: 0o700 }) });
    this.objects = new ObjectReader(this.gitDir);
    this.readTree = treeReader(this.objects);
  }

  /** A commit that was read lately needs no git, so a push starts no process for its unchanged modules. */
  async treeOf(commit: string): Promise<Folder> {
    const tree = this.trees.get(commit) ?? (await readCommit(this.objects, commit)).tree;
    this.trees.set(commit, tree);
    return this.readTree(tree);
  }

  /** The last good refs, whichever process fetched them. */
  refs(): Refs | undefined {
    const text = readText(this.refsFile);
    // The closing line shows that the file is whole.
    if (!text?.endsWith('\nend\n') || !this.exists()) return undefined;
    if (this.cached?.text !== text) this.cached = { text, refs: parseRefList(text) };
    return this.cached.refs;
  }

  /** Starts to take the lock of `updateRefs`, which costs a process. */
  prepareUpdate(signal: AbortSignal): void {
    this.refsLock.run(() => {}, signal).catch(() => {});
  }

  /** Saves what `change` makes of the last good refs. If it gives nothing, they stay. */
  updateRefs(change: (now: Refs | undefined) => Refs | undefined, signal: AbortSignal): Promise<Refs | undefined> {
    return this.refsLock.run(() => {
      const refs = change(this.refs());
      if (refs === undefined) return undefined;
      const text = `${formatRefList(refs)}end\n`;
      writeAtomically(this.refsFile, text, { mode: 0o600 });
      this.cached = { text, refs };
      return refs;
    }, signal);
  }

  close(): void {
    this.objects.close();
    this.refsLock.release();
  }

  exists(): boolean {
    return ifExists(() => statSync(join(this.gitDir, 'HEAD'))) !== undefined;
  }

  /** Keeps a mirror that no layer names, such as a submodule's, from being removed as unused. */
  markUsed(): void {
    ifExists(() => utimesSync(this.folder, new Date(), new Date()));
  }

  /** The lock `busy` is for git's branches and tags. */
  locked<T>(work: () => Promise<T>, signal: AbortSignal, lock = 'busy'): Promise<T> {
    makeFolder(this.folder, { mode: 0o700 });
    return withLock(join(this.folder, lock), work, signal);
  }
}
