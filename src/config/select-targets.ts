import { UsageError } from '../system/errors.js';
import type { Config, TargetConfig } from './schema.js';

/** All targets, or the one that is named. */
export function selectTargets(config: Config, only: string | undefined): [string, TargetConfig][] {
  const all = Object.entries(config.targets);
  const selected = all.filter(([name]) => only === undefined || name === only);
  if (selected.length > 0) return selected;
  throw new UsageError(
    'unknown_target',
    `There is no target "${only}". The config has: ${all.map(([name]) => name).join(', ')}.`,
  );
}
