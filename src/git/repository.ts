import type { Folder } from '../plan/manifest.js';
import type { Refs } from '../plan/refs.js';

export interface Commit {
  readonly id: string;
  readonly subject: string;
  readonly author: string;
  /** ISO 8601. */
  readonly date: string;
  /** The commit object as git stores it, without the `commit <size>\0` header. */
  readonly raw: Buffer;
}

/** One remote as a single run sees it. Whatever is asked of it, the run fetches it at most once. */
export interface Repository {
  /** Never holds a password or token. */
  readonly remote: string;
  /**
   * Its refs. Those in `names` (full names, or `HEAD`) are fetched first if this run is for all remotes or has a hint
   * for them. If the fetch fails, the run fails and these are the last fetched refs; it throws only when there are none.
   */
  refs(names: readonly string[]): Promise<Refs>;
  /** Like `refs`, but `names` are fetched in this run, whatever the hints say. */
  freshRefs(this: void, names: readonly string[]): Promise<Refs>;
  /** Whether the remote has answered for this ref in this run. */
  isFresh(ref: string): boolean;
  /** The commit of a tag, which is taken not to move: one that the mirror has costs no network. */
  tag(name: string): Promise<string | undefined>;
  /** The full id of a commit that may be abbreviated. One that the mirror has costs no network. */
  findCommit(id: string): Promise<string | undefined>;
  /** The commit of a ref that is neither branch nor tag, such as `refs/pull/7/head`. Only the remote knows those. */
  otherRef(ref: string): Promise<string | undefined>;
  commit(id: string): Promise<Commit>;
  /** A commit's tree, with LFS files as content. Its submodules are loaded on demand. */
  tree(commit: string): Promise<Folder>;
  /** One small file of a commit, without reading the whole tree. */
  file(commit: string, path: string): Promise<Buffer | undefined>;
}

export interface Repositories {
  /**
   * `parent` is the remote whose content named this URL (a submodule, a Puppetfile module). Such a URL comes from
   * whoever can push, so it may be a local path only if its parent is; otherwise this throws.
   */
  open(remote: string, parent?: string): Repository;
}
