import type { SourceConfig } from '../config/sections/source.js';
import type { Problem } from '../errors.js';
import type { LayerInfo } from './layer.js';
import type { Naming } from './naming.js';
import { matchesAny, passes, type Filter } from './patterns.js';
import { looksLikeCommit, resolveRef, shortName, type Refs } from './refs.js';

export interface SourceState {
  readonly config: SourceConfig;
  /** For messages. */
  readonly name: string;
  /** The public URL. */
  readonly remote: string;
  /** `undefined` if it was never fetched. */
  readonly refs: Refs | undefined;
}

export interface LiveEnvironment {
  readonly name: string;
  readonly branch: string;
  readonly isDefault: boolean;
  /** The first layer's. */
  readonly remote?: string;
  /** With these, every source keeps its base branch when its default changes; without, only the first layer's does. */
  readonly layers?: readonly LayerInfo[];
}

export interface PlanInput {
  readonly sources: readonly SourceState[];
  readonly branches?: Filter;
  readonly naming: Naming;
  readonly live: readonly LiveEnvironment[];
}

/** A source, with what is worked out once a plan. */
export interface Source extends SourceState {
  /** Empty, or with its `_`. */
  readonly prefix: string;
  /** Whether its branches become environments. */
  readonly adds: boolean;
  readonly base: Base;
}

/** What a source gives to its default environment: a branch, nothing, or the reason why that cannot be built. */
export interface Base {
  /** May be a tag or a commit if the config names it. */
  readonly branch?: string;
  /** The config did not name it. */
  readonly implied?: boolean;
  /** The `branches` filters leave it out. */
  readonly filtered?: boolean;
  readonly error?: Problem;
  readonly warning?: Problem;
}

export function describeSource(state: SourceState, input: PlanInput): Source {
  const { config } = state;
  const prefix = config.prefix === undefined ? '' : `${config.prefix}_`;
  const adds = config.ref === undefined && config.environments;
  return { ...state, prefix, adds, base: baseOf(state, prefix, input) };
}

export function baseName(prefix: string, naming: Naming): string | undefined {
  return naming.base === undefined ? undefined : naming.name(prefix + naming.base);
}

export function takesTag({ tags }: SourceConfig, tag: string): boolean {
  return typeof tags === 'boolean' ? tags : passes(tags, tag);
}

function baseOf(source: SourceState, prefix: string, input: PlanInput): Base {
  const { config, refs, name } = source;
  if (config.ref !== undefined) return {};
  const environment = baseName(prefix, input.naming);
  if (environment === undefined) return { branch: config.base ?? refs?.head };
  if (refs === undefined) return {};

  const named = config.overrides?.[environment]?.ref ?? config.base;
  const head = refs.head !== undefined && refs.branches.has(refs.head) ? refs.head : undefined;
  const before = named === undefined ? liveBase(source, environment, input.live) : undefined;
  const branch = named ?? (before !== undefined && refs.branches.has(before) ? before : head);
  const admits = (filter: Filter | undefined, short: string): boolean =>
    passes(filter, short) || (!matchesAny(filter?.exclude ?? [], short) && matchesAny(filter?.include ?? [], 'base'));
  if (branch !== undefined && !resolveRef(refs, branch)?.ref.startsWith('refs/tags/')) {
    const short = shortName(branch);
    if (!admits(input.branches, short) || !admits(config.branches, short)) return { branch, filtered: true };
  }

  const problem = (code: string, message: string): Problem => ({ code, message, environment });
  if (named !== undefined) {
    if (resolveRef(refs, named) || looksLikeCommit(named)) return { branch };
    if (config.fallback !== undefined) return {};
    const message = `The source ${name} has no branch "${named}" for ${environment}. Push it, or correct its "base".`;
    return { error: problem('ref_missing', message) };
  }
  if (head === undefined) {
    const message =
      `The source ${name} has no default branch, so it is not clear what ${environment} is. ` +
      'Set a default branch on the remote, or name one with "base" in that source.';
    return { branch, implied: true, error: problem('no_default_branch', message) };
  }
  if (branch === head) return { branch, implied: true };
  const message =
    `The default branch of ${name} is now "${head}", but ${environment} stays with "${branch}". ` +
    `To move it, set "base: ${head}" in that source, or delete "${branch}".`;
  return { branch, implied: true, warning: problem('default_branch_changed', message) };
}

function liveBase(source: SourceState, name: string, live: readonly LiveEnvironment[]): string | undefined {
  const environment = live.find((candidate) => candidate.name === name);
  if (environment?.layers === undefined) return environment?.remote === source.remote ? environment.branch : undefined;
  return environment.layers.find((layer) => layer.remote === source.remote && layer.detail?.default_branch)?.detail
    ?.default_branch;
}
