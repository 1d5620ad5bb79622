import type { Config } from '../../config/schema.js';
import { diff } from '../../engine/diff/index.js';
import { findEnvironment } from '../../engine/find-environment.js';
import { readLive, readManifest, type Generation } from '../../store/index.js';
import { UsageError } from '../../system/errors.js';
import type { Tree } from './compiler.js';
import { requireMaster } from './masters.js';
import type { ImpactOptions } from './shape.js';

/** The two live trees that are compared. */
export async function findSides(config: Config, name: string, options: ImpactOptions) {
  const { target, environment } = findEnvironment(config, name, options.target);
  const keys = requireMaster(target, config.targets[target]);
  const live = readLive(keys.dir);
  const treeOf = (generation: Generation | undefined, missing: string): Tree => {
    if (generation) return { generation, manifest: readManifest(keys.dir, generation) };
    throw new UsageError('not_live', `${missing}. "gitroots status" lists what is.`);
  };
  const against = options.against && findEnvironment(config, options.against, target).environment;
  const byDefault = [...live.values()].find(({ isDefault }) => isDefault) ?? live.get('base') ?? live.get('production');
  const to = treeOf(live.get(environment), `${environment} is not live`);
  const from = against
    ? treeOf(live.get(against), `${against} is not live`)
    : treeOf(byDefault, 'The default branch is not live, so name another environment with --against');
  const { commits } = await diff(config, environment, { target, from: from.generation.environment });
  return { target, keys, from, to, behind: commits.filter(({ change }) => change === 'removed').length };
}
