import { Failure } from '../system/errors.js';
import type { Source } from './base-branch.js';
import type { Claim } from './claims.js';
import type { LayerInfo } from './layer.js';
import type { Naming } from './naming.js';
import { passes } from './patterns.js';
import { looksLikeCommit, resolveRef } from './refs.js';
import { takesTag } from './sources.js';

/** What each source gives to an environment, in the config's order. */
export function sourceLayers(environment: Claim, sources: readonly Source[], naming: Naming): LayerInfo[] {
  const layers: LayerInfo[] = [];
  for (const source of sources) {
    if (source.prefix !== '' && source.prefix !== environment.source.prefix) continue;
    if (source.adds && !naming.merges && source !== environment.source) continue;
    const { config } = source;
    if (!passes(config.applies_to, environment.name)) continue;
    const override = config.overrides?.[environment.name];
    const fixed = override?.ref ?? config.ref;
    const followed = fixed === undefined ? followedRef(source, environment) : undefined;
    const ref = fixed ?? followed ?? config.fallback;
    if (ref === undefined || source.skips(ref, environment.name)) continue;
    // The next plan reads this back, to keep base with its branch when the remote's default changes.
    const byDefault = environment.follows === undefined && source.base.implied && followed !== undefined;
    layers.push({
      kind: 'source',
      name: source.name,
      remote: source.remote,
      ...resolve(source, ref),
      root: override?.root ?? config.root,
      mount: override?.mount ?? config.mount,
      ...(byDefault && source.base.branch !== undefined && { detail: { default_branch: source.base.branch } }),
    });
  }
  return layers;
}

/** The source's own ref for an environment, if it has one. */
function followedRef(source: Source, { follows, source: owner }: Claim): string | undefined {
  const { config, refs, base } = source;
  if (source.adds && source.prefix !== owner.prefix) return undefined;
  if (follows === undefined) {
    if (refs === undefined) throw neverFetched(source, config.base ?? 'its default branch');
    if (base.branch === undefined && base.error) throw new Failure(base.error.code, base.error.message);
    if (base.filtered) return undefined;
    return base.branch;
  }
  const asBranch = passes(config.branches, follows);
  const asTag = takesTag(config, follows);
  if (!asBranch && !asTag) return undefined;
  if (refs === undefined) throw neverFetched(source, follows);
  if (asBranch && refs.branches.has(follows)) return `refs/heads/${follows}`;
  return asTag && refs.tags.has(follows) ? `refs/tags/${follows}` : undefined;
}

function resolve(source: Source, ref: string): { ref?: string; commit: string } {
  if (source.refs === undefined) throw neverFetched(source, ref);
  const found = resolveRef(source.refs, ref);
  if (found) return found;
  if (looksLikeCommit(ref)) return { commit: ref };
  const { fallback } = source.config;
  if (fallback !== undefined && fallback !== ref) return resolve(source, fallback);
  throw new Failure(
    'ref_missing',
    `The source ${source.name} has no branch or tag "${ref}". Push it to ${source.remote}, or correct the config.`,
  );
}

function neverFetched(source: Source, ref: string): Failure {
  return new Failure(
    'source_unavailable',
    `The source ${source.name} has never been fetched, and nothing goes live without its layer (${ref}). ` +
      `Check that ${source.remote} can be reached.`,
  );
}
