import { isDeepStrictEqual } from 'node:util';
import { freezesAt, latestOf, type Freeze, type FreezeDecision } from '../plan/freezes.js';
import { readTwin, type Home, type Twin } from './twin-file.js';

export const freezesFile = 'freezes.json';

/** Those in force now. */
export function freezesOf(home: Home): Freeze[] {
  return freezesAt(freezeDecisionsOf(home), Date.now());
}

/** Thaws are kept too, or an older freeze would come back from the fleet. */
export function freezeDecisionsOf(home: Home): readonly FreezeDecision[] {
  return open(home).value ?? [];
}

/** Under the lock, so that no switch follows a freeze. With no decisions, it only writes a lost copy again. */
export function addFreezeDecisions(home: Home, decisions: readonly FreezeDecision[]): void {
  const { value = [], ...twin } = open(home);
  const merged = latestOf([...value, ...decisions]);
  if (twin.needsMending || !isDeepStrictEqual(new Set(merged), new Set(value))) twin.save(merged, { durable: true });
}

function open(home: Home): Twin<readonly FreezeDecision[]> {
  return readTwin(home, freezesFile, { precious: true });
}
