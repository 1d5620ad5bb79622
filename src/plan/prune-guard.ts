import type { Problem } from '../system/errors.js';

export interface Removal {
  readonly name: string;
  readonly isProtected: boolean;
}

const fewEnough = 5;
const wayOut = 'If that is meant, run "gitroots sync --force-prune".';

/** Why each removal that looks like an accident is held. `total` counts the environments that are there now. */
export function guardRemovals(removals: readonly Removal[], total: number): Map<string, Problem> {
  const tooMany = removals.length > fewEnough && removals.length > total / 2;
  const held = new Map<string, Problem>();
  for (const { name, isProtected } of removals) {
    if (tooMany) {
      const message = `This run would remove ${removals.length} of ${total} environments, so all stay. ${wayOut}`;
      held.set(name, { code: 'prune_guard', message });
    } else if (isProtected) {
      held.set(name, {
        code: 'prune_protected',
        message: `Its branch is gone, but it is protected, so it stays. ${wayOut}`,
      });
    }
  }
  return held;
}
