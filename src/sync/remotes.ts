import { readOccupants } from '../store/live.js';
import type { Target } from './target.js';

/** A target's sources, and the modules of what was live at its last run. */
export function remotesOf(target: Target | undefined): string[] {
  if (target === undefined) return [];
  const remotes = new Set(target.sources.map(({ remote }) => remote));
  if (target.master.layers === undefined) return [...remotes];
  for (const occupant of (target.occupants ?? readOccupants(target.store.dir)).values()) {
    if (occupant.kind !== 'live') continue;
    for (const { kind, remote } of occupant.generation.layers)
      if (kind === 'module' && remote !== undefined) remotes.add(remote);
  }
  return [...remotes];
}
