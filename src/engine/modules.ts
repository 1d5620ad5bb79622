import type { Config } from '../config/schema.js';
import { readLive } from '../store/index.js';
import { UsageError } from '../system/errors.js';
import type { ModuleList } from '../targets/puppet/installed/shape.js';
import { findEnvironment } from './find-environment.js';

/** The modules of a live Puppet environment. Only `outdated` needs the network. */
export async function modulesOf(
  config: Config,
  name: string,
  options: { readonly target?: string | undefined; readonly outdated: boolean },
): Promise<ModuleList> {
  const found = findEnvironment(config, name, options.target);
  const target = config.targets[found.target];
  if (target?.type !== 'puppet')
    throw new UsageError('not_puppet', `"${name}" has no modules, as ${found.target} is not a Puppet target.`);
  const live = readLive(target.dir).get(found.environment);
  if (live === undefined)
    throw new UsageError('unknown_environment', `"${name}" is not live. "gitroots status" lists those that are.`);
  const { listModules } = await import('../targets/puppet/installed/list.js');
  return listModules(live, target, config, options);
}
