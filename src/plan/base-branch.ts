import type { Problem } from '../system/errors.js';
import { passesOver } from './optional.js';
import { matchesAny, passes, type Filter } from './patterns.js';
import { looksLikeCommit, resolveRef, shortName, type Refs } from './refs.js';
import { baseName, type LiveEnvironment, type PlanInput, type SourceState } from './sources.js';

/** A source, with what is worked out once a plan. */
export interface Source extends SourceState {
  /** Empty, or with its `_`. */
  readonly prefix: string;
  /** Whether its branches become environments. */
  readonly adds: boolean;
  readonly base: Base;
  /** Whether it is optional, and gives an environment nothing as it lacks this ref. */
  skips(ref: string, environment: string): boolean;
}

/** What a source gives to its default environment. With an error and no branch, that cannot be built. */
export interface Base {
  /** May be a tag or a commit if the config names it. */
  readonly branch?: string;
  /** The config did not name it. */
  readonly implied?: boolean;
  /** The `branches` filters leave it out. */
  readonly filtered?: boolean;
  /** The config names a branch that does not exist. */
  readonly missing?: Problem;
  readonly error?: Problem;
  readonly warning?: Problem;
}

export function describeSource(state: SourceState, input: PlanInput): Source {
  const { config } = state;
  const prefix = config.prefix === undefined ? '' : `${config.prefix}_`;
  const adds = config.environments ?? config.ref === undefined;
  const base = baseOf(state, baseName(prefix, input.naming), input);
  const skips = (ref: string, environment: string): boolean =>
    passesOver(state, ref, () => input.live.find(({ name }) => name === environment));
  // What a fixed source gives does not depend on its branches.
  const fixed = { branch: base.branch, filtered: base.filtered };
  return { ...state, prefix, adds, skips, base: config.ref === undefined ? base : fixed };
}

function baseOf(source: SourceState, environment: string | undefined, input: PlanInput): Base {
  const { config, refs } = source;
  if (environment === undefined) return { branch: config.base ?? refs?.head };
  if (refs === undefined) return {};
  const override = config.overrides?.[environment]?.ref;
  if (override !== undefined) return { branch: override };

  const live = input.live.find(({ name }) => name === environment);
  const base =
    config.base === undefined
      ? impliedBase(source, refs, environment, live)
      : namedBase(source, refs, config.base, environment, live);
  const { branch = config.base } = base;
  if (!passes(config.applies_to, environment)) return { branch, filtered: true };
  if (branch === undefined || resolveRef(refs, branch)?.ref.startsWith('refs/tags/')) return base;
  const short = shortName(branch);
  const admits = (filter: Filter | undefined): boolean =>
    passes(filter, short) || (!matchesAny(filter?.exclude ?? [], short) && matchesAny(filter?.include ?? [], 'base'));
  return admits(input.branches) && admits(config.branches) ? base : { branch, filtered: true };
}

function namedBase(source: SourceState, refs: Refs, branch: string, environment: string, live?: LiveEnvironment): Base {
  if (resolveRef(refs, branch) || looksLikeCommit(branch)) return { branch };
  const { fallback, optional } = source.config;
  if (fallback !== undefined && !optional) return {};
  const message = `The source ${source.name} has no branch "${branch}" for ${environment}. Push it, or correct its "base".`;
  const problem = { code: 'ref_missing', message, environment };
  if (optional)
    return fallback !== undefined || passesOver(source, branch, () => live) ? { warning: problem } : { error: problem };
  // A deleted branch must not take a layer out of production.
  const isLive = live?.remote === source.remote || live?.layers?.some(({ remote }) => remote === source.remote);
  return isLive ? { error: problem } : { missing: problem };
}

function impliedBase(source: SourceState, refs: Refs, environment: string, live?: LiveEnvironment): Base {
  const head = refs.head !== undefined && refs.branches.has(refs.head) ? refs.head : undefined;
  const before = live && liveBranch(source, live);
  const branch = before !== undefined && refs.branches.has(before) ? before : head;
  if (head === undefined) {
    const message =
      `The source ${source.name} has no default branch, so it is not clear what ${environment} is. ` +
      'Set a default branch on the remote, or name one with "base" in that source.';
    return { branch, implied: true, error: { code: 'no_default_branch', message, environment } };
  }
  if (branch === head) return { branch, implied: true };
  const message =
    `The default branch of ${source.name} is now "${head}", but ${environment} stays with "${branch}". ` +
    `To move it, set "base: ${head}" in that source, or delete "${branch}".`;
  return { branch, implied: true, warning: { code: 'default_branch_changed', message, environment } };
}

function liveBranch({ remote }: SourceState, live: LiveEnvironment): string | undefined {
  if (live.layers === undefined) return live.remote === remote ? live.branch : undefined;
  return live.layers.find((layer) => layer.remote === remote && layer.detail?.default_branch)?.detail?.default_branch;
}
