import type { Repository } from '../../../git/repository.js';
import { isRefName, isValidRef, looksLikeCommit, resolveRef, shortName } from '../../../plan/refs.js';
import type { WantedRef } from '../puppetfile/module.js';

export interface Found {
  /** Absent for a fixed commit. */
  readonly ref?: string;
  readonly commit: string;
}

export interface Search extends WantedRef {
  /** Whether this name was a branch the last time. */
  readonly wasBranch: boolean;
  /** Whether a branch has to be fetched now, although no hint may name it. */
  readonly fresh: boolean;
}

/**
 * Looks for what the name most likely is first, because a tag or a commit that the mirror has costs no network.
 * Except for `:branch`, a tag beats a branch, as for git and r10k.
 */
export async function findRef(repository: Repository, search: Search): Promise<Found | undefined> {
  const { kind, name, wasBranch, fresh } = search;
  const asTag = async (): Promise<Found | undefined> => {
    const tag = shortName(name.replace(/^tags\//, ''));
    const commit = name.startsWith('refs/heads/') ? undefined : await repository.tag(tag);
    return commit === undefined ? undefined : { ref: `refs/tags/${tag}`, commit };
  };
  const asCommit = async (): Promise<Found | undefined> => {
    const commit = looksLikeCommit(name) ? await repository.findCommit(name.toLowerCase()) : undefined;
    return commit === undefined ? undefined : { commit };
  };
  const asOther = async (): Promise<Found | undefined> => {
    const ref = otherRefOf(name);
    const commit = ref === undefined ? undefined : await repository.otherRef(ref);
    return commit === undefined ? undefined : { ref, commit };
  };
  const names =
    name === 'HEAD' ? [name] : [name, `refs/heads/${name}`, `refs/tags/${name}`, `refs/${name}`].filter(isValidRef);
  const asBranch = async (isFresh = fresh): Promise<Found | undefined> => {
    const refs = await (isFresh ? repository.freshRefs(names) : repository.refs(names));
    if (name === 'HEAD') return refs.head === undefined ? undefined : resolveRef(refs, refs.head);
    const tag = kind === 'branch' ? undefined : resolveRef(refs, `refs/tags/${name}`);
    return tag ?? resolveRef(refs, name) ?? resolveRef(refs, `refs/${name}`);
  };

  // A short or all-digit name, such as 2024, is more likely a tag that happens to match a commit's id.
  const isCommit = kind === 'commit' || (kind === 'ref' && /^(?=.*[a-f])[0-9a-f]{7,}$/i.test(name));
  const first = kind === 'branch' || name === 'HEAD' || wasBranch ? [asBranch] : isCommit ? [asCommit] : [];
  // A tag that is missed has made the run ask the remote, so a fresh look at the branches costs little.
  for (const look of [asOther, ...first, asTag, () => asBranch(true), asCommit]) {
    const found = await look();
    if (found) return found;
  }
  return undefined;
}

/** The full name of a ref that is neither branch nor tag. As for git, the forges' own may leave out `refs/`. */
export function otherRefOf(name: string): string | undefined {
  const ref = /^(pull|pull-requests|merge-requests|changes)\/\d+\//.test(name) ? `refs/${name}` : name;
  return isRefName(ref) && !isValidRef(ref) ? ref : undefined;
}
