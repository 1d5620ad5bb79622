import { closest } from 'fastest-levenshtein';
import type { Config } from '../../config/schema.js';
import { UsageError } from '../../system/errors.js';

export interface Selection {
  readonly stacks: readonly string[];
  readonly groups: readonly string[];
  readonly all: boolean;
  /** Only in this one of their environments. */
  readonly environment?: string;
  readonly dryRun: boolean;
}

/** The names of the stacks that were asked for. */
export function selectStacks(config: Config, { stacks, groups, all }: Selection): string[] {
  const entries = Object.entries(config.stacks);
  if (entries.length === 0) throw new UsageError('no_stacks', `${config.file} has no stacks. Add some under "stacks".`);
  if (all === stacks.length + groups.length > 0) {
    throw new UsageError('selection_invalid', 'Say what to apply: either stacks and groups by name, or all.');
  }
  refuseUnknown('stack', stacks, Object.keys(config.stacks));
  refuseUnknown(
    'group',
    groups,
    entries.flatMap(([, stack]) => stack.groups),
  );
  return entries
    .filter(([name, stack]) => all || stacks.includes(name) || stack.groups.some((group) => groups.includes(group)))
    .map(([name]) => name);
}

function refuseUnknown(kind: 'stack' | 'group', asked: readonly string[], known: readonly string[]): void {
  const unknown = asked.find((name) => !known.includes(name));
  if (unknown === undefined) return;
  const hint = known.length > 0 ? `The nearest is "${closest(unknown, known)}".` : 'No stack has "groups".';
  throw new UsageError(`unknown_${kind}`, `There is no ${kind} "${unknown}". ${hint}`);
}
