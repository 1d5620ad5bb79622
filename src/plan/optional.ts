import type { Problem } from '../system/errors.js';
import { looksLikeCommit, resolveRef, shortName } from './refs.js';
import type { LiveEnvironment, SourceState } from './sources.js';

// An optional source gives nothing where it lacks a ref that the config names, as in gitfs.

/** A layer that is live is never passed over: a deleted ref or a typo must not take it out of an environment. */
export function passesOver(source: SourceState, ref: string, live: () => LiveEnvironment | undefined): boolean {
  const { optional, fallback } = source.config;
  if (!optional || !lacks(source, ref) || !lacks(source, fallback ?? ref)) return false;
  const environment = live();
  const layer = environment?.layers?.find(({ name, remote }) => name === source.name && remote === source.remote);
  if (layer === undefined) return true;
  // It followed the environment's own branch, which may come and go.
  return ref === fallback && !environment?.isDefault && shortName(layer.ref ?? '') !== shortName(ref);
}

/** A warning for each such ref. */
export function lackedRefs(source: SourceState): Problem[] {
  const { optional, ref, fallback, overrides = {} } = source.config;
  if (!optional) return [];
  const named = new Set([ref, fallback, ...Object.values(overrides).map((override) => override.ref)]);
  return [...named]
    .filter((name) => name !== undefined && lacks(source, name))
    .map((name) => ({
      code: 'ref_missing',
      message: `The optional source ${source.name} has no branch or tag "${name}". Push it, or correct the config.`,
    }));
}

function lacks({ refs }: SourceState, ref: string): boolean {
  return refs !== undefined && resolveRef(refs, ref) === undefined && !looksLikeCommit(ref);
}
