import type { Source } from './base-branch.js';
import { passes } from './patterns.js';
import { shortName } from './refs.js';
import { baseName, takesTag, type PlanInput } from './sources.js';

/** A source's wish for an environment. */
export interface Claim {
  readonly name: string;
  readonly source: Source;
  /** The short branch or tag that runs report. */
  readonly branch: string;
  /** The branch that other sources give to it. Absent for Salt's base, to which each gives its own. */
  readonly follows: string | undefined;
  readonly commit: string;
  readonly isDefault: boolean;
}

/** The environments that a source's base branch, other branches and tags ask for, in that order. */
export function claimsOf(source: Source, { naming, branches, sources }: PlanInput): Claim[] {
  const { config, refs, prefix, base } = source;
  // Where all sources are optional, none may have states for base. Its pillar must be served even so.
  if (refs === undefined || !(source.adds || sources.every((other) => other.config.optional))) return [];
  const claims: Claim[] = [];
  const name = baseName(prefix, naming);
  const baseRef = source.adds ? base.branch : (config.ref ?? base.branch);
  const baseBranch = baseRef === undefined ? undefined : shortName(baseRef);
  if (name !== undefined && baseRef !== undefined && !base.filtered && passes(config.applies_to, name)) {
    const branch = shortName(baseRef);
    if (!source.skips(config.overrides?.[name]?.ref ?? config.ref ?? baseRef, name))
      claims.push({ name, source, branch, follows: undefined, commit: tip(source, branch), isDefault: true });
  }
  if (!source.adds) return claims;
  const add = (branch: string, commit: string): void => {
    const isDefault = branch === baseBranch;
    if (isDefault && name !== undefined) return;
    const own = naming.name(prefix + stripped(branch, config.strip_component));
    const fixed = config.overrides?.[own]?.ref ?? config.ref;
    if (fixed !== undefined && source.skips(fixed, own)) return;
    if (passes(config.applies_to, own)) claims.push({ name: own, source, branch, follows: branch, commit, isDefault });
  };
  const takes = (branch: string): boolean => passes(branches, branch) && passes(config.branches, branch);
  refs.branches.forEach((commit, branch) => {
    if (takes(branch)) add(branch, commit);
  });
  if (config.tags === false) return claims;
  refs.tags.forEach((commit, tag) => {
    if (takesTag(config, tag) && !(refs.branches.has(tag) && takes(tag))) add(tag, commit);
  });
  return claims;
}

/** As in gitfs, an override with a `ref` makes its environment, whether or not a branch has that name. */
export function overrideClaimsOf(source: Source, { naming }: PlanInput): Claim[] {
  if (!source.adds) return [];
  return Object.entries(source.config.overrides ?? {}).flatMap(([name, { ref }]) => {
    if (ref === undefined || name === baseName(source.prefix, naming) || !name.startsWith(source.prefix)) return [];
    if (!passes(source.config.applies_to, name) || source.skips(ref, name)) return [];
    const branch = shortName(ref);
    const follows = name.slice(source.prefix.length);
    return { name, source, branch, follows, commit: tip(source, branch), isDefault: false };
  });
}

/** As r10k's `strip_component`. */
function stripped(branch: string, component = ''): string {
  if (/^\/.+\/$/s.test(component)) return branch.replace(new RegExp(component.slice(1, -1), 'g'), '');
  return branch.startsWith(component) ? branch.slice(component.length) : branch;
}

function tip({ refs }: Source, name: string): string {
  return refs?.branches.get(name) ?? refs?.tags.get(name) ?? name;
}
