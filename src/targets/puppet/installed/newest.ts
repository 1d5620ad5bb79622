import semver from 'semver';
import type { Config } from '../../../config/schema.js';
import type { PuppetTarget } from '../../../config/sections/puppet.js';
import { accessTo } from '../../../git/access.js';
import { listRemote } from '../../../git/list-remote.js';
import type { LayerInfo } from '../../../plan/layer.js';
import { currentRelease, type CurrentRelease } from '../forge/api.js';
import { releaseOf } from '../modules/forge-module.js';

/** Asks the Forge for a module's current release, or its repository for the highest tag that is a release. */
export async function newestOf(
  layer: LayerInfo,
  controlRemote: string,
  target: PuppetTarget,
  config: Config,
): Promise<CurrentRelease | undefined> {
  if (layer.remote === undefined) {
    const { forge, module } = releaseOf(layer, target.forge);
    return currentRelease(forge, module, target.forge);
  }
  const { tags } = await listRemote(accessTo(config, layer.remote, controlRemote), config.git_timeout);
  const releases = [...tags.keys()].filter((tag) => /^v?\d+\.\d+(\.\d+)?$/.test(tag));
  const version = releases.reduce<string | undefined>(
    (best, tag) => (best === undefined || isNewer(tag, best) ? tag : best),
    undefined,
  );
  return version === undefined ? undefined : { version, deprecated: false };
}

export function isNewer(version: string, than: string): boolean {
  const [a, b] = [version, than].map((text) => semver.coerce(text, { includePrerelease: true }));
  return a && b ? semver.gt(a, b) : false;
}
