import { renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { Failure } from '../system/errors.js';
import { parseAddress } from '../plan/address.js';
import { commitOf, looksLikeCommit, shortName, type Refs } from '../plan/refs.js';
import { childOf } from '../system/abort.js';
import { digest } from '../system/digest.js';
import { removeTree } from '../system/files.js';
import { isDamaged, removeStaleLocks } from './damage.js';
import { inMirror, initMirror, mirrorOptions, packRefs } from './local.js';
import type { Mirror } from './mirror.js';
import { isListingOf, movedRefs, parseRefList, sameRefs, tooLongToStore, withHead } from './ref-list.js';
import { talk, type Remote } from './talk.js';

/** Packing so few costs more than it ever saves. */
const fewRefs = 20;
const protectedRefs = 'refs/protected';
/** In version 0 of the protocol, the server starts by sending all its refs, which saves the round trip of asking. */
const refsUnasked = ['-c', 'protocol.version=0'];
/** In bytes: about what an idle TCP connection delivers in one round trip. */
const shortListing = 16_000;

export interface Fetch extends Remote {
  readonly mirror: Mirror;
  /** Whether environments depend on its default branch, so that losing that is a fault. */
  readonly needsDefault: boolean;
}

/** What a remote said that it has, and what the mirror had when it was asked. */
export interface Listing {
  readonly text: string;
  readonly known: Refs | undefined;
}

export async function listRefs(fetch: Fetch): Promise<Listing> {
  const known = fetch.mirror.refs();
  const text = await talk(fetch, undefined, [...refsUnasked, 'ls-remote', '--symref', '--', fetch.access.url]);
  fetch.mirror.hasShortListing = text.length < shortListing;
  return { known, text };
}

/** The id of any one ref, by its full name. */
export async function lookUpRef(fetch: Fetch, ref: string): Promise<string | undefined> {
  const lines = (await talk(fetch, undefined, ['ls-remote', '--', fetch.access.url, ref])).split('\n');
  return lines.find((line) => line.endsWith(`\t${ref}`))?.split('\t')[0];
}

/** Brings the whole mirror up to date. When nothing has changed, that takes no lock, and no more than the listing. */
export async function fetchAll(fetch: Fetch, listing: Listing, { afresh = false } = {}): Promise<Refs> {
  const { mirror } = fetch;
  const { known, text } = listing;
  if (known !== undefined && !afresh && mirror.refs() === known && isListingOf(known, text)) {
    refuseLosses(fetch, known, known);
    return known;
  }
  return inTurn(fetch, async () => {
    // Whoever has fetched in the meantime may know better than this listing.
    let refs = await follow(fetch, mirror.refs() === known ? listing : await listRefs(fetch), afresh);
    while (refs === undefined) refs = await follow(fetch, await listRefs(fetch), false);
    return refs;
  });
}

/** Gives nothing if a protected ref was fetched meanwhile, with another result: nobody knows which is newer. */
async function follow(fetch: Fetch, { text: listing, known }: Listing, afresh: boolean): Promise<Refs | undefined> {
  const { mirror } = fetch;
  const listed = parseRefList(listing);
  refuseLosses(fetch, known, listed);
  if (known !== undefined && !afresh && sameRefs(known, listed)) return known;

  const long = tooLongToStore(listed);
  const fetchInto = async (gitDir: string, option: string): Promise<Refs> => {
    const refspecs = ['+refs/heads/*:refs/heads/*', '+refs/tags/*:refs/tags/*', ...long.map((ref) => `^${ref}`)];
    await runFetch(fetch, gitDir, [option], refspecs);
    // Their commits are fetched without a ref, and the listing says which they are.
    if (long.length > 0) await runFetch(fetch, gitDir, [], long);
    const unstored = long.map((ref) => `\n${commitOf(listed, ref)} ${ref}`).join('');
    const fetched = withHead(
      parseRefList((await inMirror(gitDir, ['show-ref', '--dereference'])) + unstored),
      listed.head,
    );
    refuseLosses(fetch, known, fetched);
    return fetched;
  };
  const clone = async (): Promise<Refs> => {
    // The old repository stays until the new one is whole: it may be all that a rollback has.
    const fresh = join(mirror.folder, 'new.git');
    await removeTree(fresh);
    await initMirror(fresh, /^[0-9a-f]{64}\t/m.test(listing) ? 'sha256' : 'sha1');
    // Git would write each object of a small repository to a file of its own.
    const fetched = await fetchInto(fresh, '--keep');
    if (fetched.branches.size + fetched.tags.size > fewRefs) await packRefs(fresh);
    await removeTree(mirror.gitDir);
    renameSync(fresh, mirror.gitDir);
    mirror.objects.close();
    return fetched;
  };
  const update = (): Promise<Refs> =>
    fetchInto(mirror.gitDir, '--prune').catch(async (error: unknown) => {
      if (!(error instanceof Failure) || error.code !== 'fetch_failed') throw error;
      if (removeStaleLocks(mirror.gitDir, protectedRefs)) return update();
      if (await isDamaged(mirror.gitDir, error, fetch)) return clone();
      throw error;
    });
  const refs = await (afresh || !mirror.exists() ? clone() : update());
  const agrees = (now: Refs | undefined): boolean =>
    !known || !now || movedRefs(known, now).every((ref) => commitOf(now, ref) === commitOf(refs, ref));
  return mirror.updateRefs((now) => (agrees(now) ? refs : undefined), fetch.signal);
}

/** The short cut for a push. It fails if one of the refs is gone. */
export function fetchSome(fetch: Fetch, refs: readonly string[]): Promise<Refs> {
  return inTurn(fetch, () => fetchRefs(fetch, new Map(refs.map((ref) => [ref, ref]))));
}

/** Like `fetchSome`, for a protected environment. With a lock and a name of its own, it waits for no other download. */
export function fetchProtected(fetch: Fetch, ref: string): Promise<Refs> {
  const name = digest(ref, 16);
  const own = `${protectedRefs}/${name}`;
  const work = (): Promise<Refs> => {
    rmSync(join(fetch.mirror.gitDir, `${own}.lock`), { force: true });
    return fetchRefs(fetch, new Map([[ref, own]]));
  };
  return inTurn(fetch, work, `busy-${name}`);
}

/** `places` has each of the remote's refs with its name in the mirror. */
async function fetchRefs(fetch: Fetch, places: ReadonlyMap<string, string>): Promise<Refs> {
  const { mirror } = fetch;
  const known = mirror.refs();
  if (known === undefined) throw new Failure('fetch_failed', `The mirror ${mirror.folder} has been removed.`);
  // Without tips, git would tell the remote of every branch that it has.
  const tips = [...places.keys(), known.head ?? ''].flatMap((ref) => commitOf(known, ref) ?? []);
  const options = [...new Set(tips)].map((commit) => `--negotiation-tip=${commit}`);
  const refspecs = [...places].map(([ref, place]) => `+${ref}:${place}`);
  const meanwhile = (): void => {
    mirror.objects.open();
    fetch.meanwhile();
  };
  await runFetch({ ...fetch, meanwhile }, mirror.gitDir, options, refspecs);
  mirror.prepareUpdate(fetch.signal);
  const commits = new Map<string, string>();
  for (const [ref, place] of places) commits.set(ref, (await mirror.objects.require(`${place}^{}`)).id);
  const saved = await mirror.updateRefs((now) => {
    if (now === undefined) return undefined;
    const [branches, tags] = [new Map(now.branches), new Map(now.tags)];
    for (const [ref, commit] of commits) {
      // Another fetch has had another answer meanwhile, and nobody knows which is newer.
      if (![commit, commitOf(known, ref)].includes(commitOf(now, ref))) return undefined;
      (ref.startsWith('refs/heads/') ? branches : tags).set(shortName(ref), commit);
    }
    return { head: now.head, branches, tags };
  }, fetch.signal);
  return saved ?? fetchRefs(fetch, places);
}

/** For a commit by its id. Not every server allows it. It writes no ref, so it needs no lock. */
export async function fetchCommit(fetch: Fetch, commit: string): Promise<void> {
  await runFetch(fetch, fetch.mirror.gitDir, [], [commit]);
}

/** The wait has a time limit too, or runs would pile up behind a download that never ends. */
async function inTurn<T>(
  { mirror, access, signal, timeout }: Fetch,
  work: () => Promise<T>,
  lock?: string,
): Promise<T> {
  const patience = childOf(signal);
  const message = `Other downloads from ${access.url} have not ended within ${timeout} s. Check it, or raise git_timeout.`;
  const giveUp = (): void => patience.abort(new Failure('remote_timeout', message));
  const timer = setTimeout(giveUp, Math.min(timeout * 1000, 2 ** 31 - 1));
  try {
    return await mirror.locked(work, patience.signal, lock);
  } finally {
    clearTimeout(timer);
    patience.abort(null);
  }
}

function runFetch(fetch: Fetch, gitDir: string, options: string[], refspecs: string[]): Promise<string> {
  const quiet = ['--quiet', '--no-tags', '--no-recurse-submodules', '--no-auto-gc', '--no-write-fetch-head'];
  // Without --update-shallow, git passes over the refs of a shallow clone, and they would look deleted.
  const args = ['fetch', '--update-shallow', ...quiet, ...options, '--', fetch.access.url, ...refspecs];
  // Version 0 cannot fetch any commit by its id. Over HTTP, it can hang if the server ends its answer too soon.
  const savesTrip =
    fetch.mirror.hasShortListing && parseAddress(fetch.access.url)?.scheme === 'ssh' && !refspecs.some(looksLikeCommit);
  return talk(fetch, gitDir, [...mirrorOptions, ...(savesTrip ? refsUnasked : []), ...args]);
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
