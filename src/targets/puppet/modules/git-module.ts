import { Failure } from '../../../errors.js';
import type { Repository } from '../../../git/repository.js';
import { looksLikeCommit, resolveRef, shortName } from '../../../plan/refs.js';
import type { GitModule, WantedRef } from '../puppetfile/module.js';

export interface Found {
  /** Absent for a fixed commit. */
  readonly ref?: string;
  readonly commit: string;
}

/** The refs to try for a module, best first. */
export function candidates(module: GitModule, controlBranch: string, defaultRef = 'HEAD'): WantedRef[] {
  const { ref = { kind: 'ref', name: defaultRef }, defaultBranch, fallbacks } = module;
  return [
    ref.kind === 'control_branch' ? { kind: 'branch', name: controlBranch } : ref,
    ...[defaultBranch ?? [], fallbacks].flat().map((name) => ({ kind: 'ref', name }) as const),
  ];
}

export function noSuchRef(repository: Repository, tried: readonly WantedRef[]): Failure {
  const names = tried.map(({ name }) => (name === 'HEAD' ? 'default branch' : `"${name}"`)).join(' and no ');
  return new Failure('module_ref_missing', `${repository.remote} has no ${names}. Push it, or name another ref.`);
}

/**
 * Looks for what the name most likely is first, because a tag or a commit that the mirror has costs no network.
 * Otherwise a tag beats a branch, as for git and r10k.
 */
export async function findRef(repository: Repository, { kind, name }: WantedRef): Promise<Found | undefined> {
  const asTag = async (): Promise<Found | undefined> => {
    const tag = shortName(name.replace(/^tags\//, ''));
    const commit = name.startsWith('refs/heads/') ? undefined : await repository.tag(tag);
    return commit === undefined ? undefined : { ref: `refs/tags/${tag}`, commit };
  };
  const asCommit = async (): Promise<Found | undefined> => {
    const commit = looksLikeCommit(name) ? await repository.findCommit(name.toLowerCase()) : undefined;
    return commit === undefined ? undefined : { commit };
  };
  const asBranch = async (): Promise<Found | undefined> => {
    const refs = await repository.refs();
    const branch = name === 'HEAD' ? refs.head : name;
    return branch === undefined ? undefined : (resolveRef(refs, branch) ?? resolveRef(refs, `refs/${branch}`));
  };

  // A short or all-digit name, such as 2024, is more likely a tag that happens to match a commit's id.
  const isCommit = kind === 'commit' || (kind === 'ref' && /^(?=.*[a-f])[0-9a-f]{7,}$/i.test(name));
  const isBranch = kind === 'branch' || name === 'HEAD';
  // A tag that is missed makes the run fetch, so after it the branches are fresh.
  const order = isCommit ? [asCommit, asTag, asBranch] : [...(isBranch ? [asBranch] : []), asTag, asBranch, asCommit];
  for (const look of order) {
    const found = await look();
    if (found) return found;
  }
  return undefined;
}
