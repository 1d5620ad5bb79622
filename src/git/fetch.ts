import { readdirSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { Failure } from '../system/errors.js';
import { resolveRef, shortName, type Refs } from '../plan/refs.js';
import { ifExists, removeTree } from '../system/files.js';
import type { Access } from './access.js';
import { runGit } from './command.js';
import { diagnose } from './diagnose.js';
import { inMirror, initMirror, mirrorOptions, packRefs } from './local.js';
import type { Mirror } from './mirror.js';
import { isListingOf, parseRefList, sameRefs, withHead } from './ref-list.js';

/** Packing so few costs more than it ever saves. */
const fewRefs = 20;

export interface Fetch {
  readonly mirror: Mirror;
  readonly access: Access;
  /** In seconds. */
  readonly timeout: number;
  readonly signal: AbortSignal;
  /** Whether environments depend on its default branch, so that losing that is a fault. */
  readonly needsDefault: boolean;
  readonly meanwhile: () => void;
}

/** Brings the whole mirror up to date. When nothing has changed, that costs one `ls-remote`, and takes no lock. */
export async function fetchAll(fetch: Fetch, { afresh = false } = {}): Promise<Refs> {
  const { mirror, access, signal } = fetch;
  const list = (): Promise<string> => talk(fetch, undefined, ['ls-remote', '--symref', '--', access.url]);
  const known = mirror.refs();
  const listing = await list();
  if (known !== undefined && !afresh && mirror.refs() === known && isListingOf(known, listing)) {
    refuseLosses(fetch, known, known);
    return known;
  }
  // Whoever has fetched in the meantime may know better than this listing.
  return mirror.locked(async () => follow(fetch, mirror.refs() === known ? listing : await list(), afresh), signal);
}

async function follow(fetch: Fetch, listing: string, afresh: boolean): Promise<Refs> {
  const { mirror } = fetch;
  const known = mirror.refs();
  const listed = parseRefList(listing);
  refuseLosses(fetch, known, listed);
  if (known !== undefined && !afresh && sameRefs(known, listed)) return known;

  const fetchInto = async (gitDir: string): Promise<Refs> => {
    await runFetch(fetch, gitDir, ['--prune'], ['+refs/heads/*:refs/heads/*', '+refs/tags/*:refs/tags/*']);
    const fetched = withHead(parseRefList(await inMirror(gitDir, ['show-ref', '--dereference'])), listed.head);
    refuseLosses(fetch, known, fetched);
    return fetched;
  };
  const clone = async (): Promise<Refs> => {
    // The old repository stays until the new one is whole: it may be all that a rollback has.
    const fresh = join(mirror.folder, 'new.git');
    await removeTree(fresh);
    await initMirror(fresh, /^[0-9a-f]{64}\t/m.test(listing) ? 'sha256' : 'sha1');
    const fetched = await fetchInto(fresh);
    if (fetched.branches.size + fetched.tags.size > fewRefs) await packRefs(fresh);
    await removeTree(mirror.gitDir);
    renameSync(fresh, mirror.gitDir);
    mirror.objects.close();
    return fetched;
  };
  // The remote has just answered, so a failure with no known cause is taken to be the mirror's.
  const orElse = (cure: () => Promise<Refs>) => (error: unknown) => {
    if (error instanceof Failure && error.code === 'fetch_failed') return cure();
    throw error;
  };
  const unlockAndFetch = (): Promise<Refs> => {
    removeStaleLocks(mirror.gitDir);
    return fetchInto(mirror.gitDir);
  };
  const refs = await (afresh || !mirror.exists()
    ? clone()
    : fetchInto(mirror.gitDir).catch(orElse(unlockAndFetch)).catch(orElse(clone)));
  mirror.saveRefs(refs);
  return refs;
}

/** The short cut for a push. It fails if one of the refs is gone. */
export function fetchSome(fetch: Fetch, known: Refs, refs: readonly string[]): Promise<Refs> {
  const { mirror, signal } = fetch;
  return mirror.locked(() => fetchRefs(fetch, mirror.refs() ?? known, refs), signal);
}

async function fetchRefs(fetch: Fetch, known: Refs, refs: readonly string[]): Promise<Refs> {
  const { mirror } = fetch;
  // Without tips, git would tell the remote of every branch that it has.
  const tips = [...refs, known.head ?? ''].flatMap((ref) => resolveRef(known, ref)?.commit ?? []);
  const options = [...new Set(tips)].map((commit) => `--negotiation-tip=${commit}`);
  const fetching = runFetch(
    fetch,
    mirror.gitDir,
    options,
    refs.map((ref) => `+${ref}:${ref}`),
  );
  mirror.objects.open();
  await fetching;
  const [branches, tags] = [new Map(known.branches), new Map(known.tags)];
  for (const ref of refs) {
    (ref.startsWith('refs/heads/') ? branches : tags).set(
      shortName(ref),
      (await mirror.objects.require(`${ref}^{}`)).id,
    );
  }
  const fetched = { head: known.head, branches, tags };
  mirror.saveRefs(fetched);
  return fetched;
}

/** For a commit that no branch or tag reaches. Not every server allows it. */
export async function fetchCommit(fetch: Fetch, commit: string): Promise<void> {
  await fetch.mirror.locked(() => runFetch(fetch, fetch.mirror.gitDir, [], [commit]), fetch.signal);
}

function runFetch(fetch: Fetch, gitDir: string, options: string[], refspecs: string[]): Promise<string> {
  const quiet = ['--quiet', '--no-tags', '--no-recurse-submodules', '--no-auto-gc', '--no-write-fetch-head'];
  return talk(fetch, gitDir, [...mirrorOptions, 'fetch', ...quiet, ...options, '--', fetch.access.url, ...refspecs]);
}

async function talk(
  { access, timeout, signal, meanwhile }: Fetch,
  gitDir: string | undefined,
  args: string[],
): Promise<string> {
  const running = runGit(args, { gitDir, access, timeout, signal, urgent: true });
  meanwhile();
  const result = await running;
  signal.throwIfAborted();
  if (!result.ok) throw diagnose(access.url, result);
  return result.stdout;
}

/** A remote in this state is far more likely broken or half restored than meant to wipe out a site. */
function refuseLosses({ access, needsDefault }: Fetch, known: Refs | undefined, now: Refs): void {
  if (now.branches.size === 0 && (needsDefault || now.tags.size === 0)) {
    const advice = 'Nothing is changed on its word. Check the URL, or push a branch.';
    throw new Failure('remote_empty', `${access.url} has no branches: it is empty. ${advice}`);
  }
  if (needsDefault && known?.head !== undefined && now.head === undefined) {
    const advice = 'Nothing is changed on its word. Push that branch again, or point its HEAD at another.';
    throw new Failure('no_default_branch', `${access.url} has no default branch; it was "${known.head}". ${advice}`);
  }
}

/** We hold the mirror's lock, so any lock of git's was left by a process that died. */
function removeStaleLocks(gitDir: string): void {
  for (const path of ifExists(() => readdirSync(gitDir, { recursive: true, encoding: 'utf8' })) ?? []) {
    if (path.endsWith('.lock')) rmSync(join(gitDir, path), { force: true });
  }
}
