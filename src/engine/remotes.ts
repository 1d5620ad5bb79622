import type { Target } from '../sync/target.js';

/** A target's sources, and the modules of its live environments. */
export function remotesOf(target: Target | undefined): string[] {
  if (target === undefined) return [];
  const remotes = new Set(target.sources.map(({ remote }) => remote));
  if (target.master.layers === undefined) return [...remotes];
  for (const occupant of target.store.listing.current().values()) {
    if (occupant.kind !== 'live') continue;
    for (const { kind, remote } of occupant.generation.layers)
      if (kind === 'module' && remote !== undefined) remotes.add(remote);
  }
  return [...remotes];
}
