import type { ForgeConfig } from '../../../config/sections/puppet.js';
import { Failure, toProblem } from '../../../system/errors.js';
import type { LayerInfo } from '../../../plan/layer.js';
import type { PuppetForge } from '../forge/index.js';
import { baseUrl, type Release } from '../forge/release.js';
import type { ForgeModule } from '../puppetfile/module.js';
import type { ModuleOrigin, Lookup } from './lookup.js';

/** Settles a module's version, and downloads it now, while a failure can still name its line. */
export async function forgeOrigin(
  module: ForgeModule,
  lookup: Lookup,
  forge: PuppetForge,
  config: ForgeConfig,
): Promise<ModuleOrigin> {
  const detail = {
    module: `${module.owner}-${module.name}`,
    forge: forgeOf(config, lookup.puppetfile.forge),
    ...(module.version === 'latest' && { follows: 'latest' }),
    ...(module.sha256 !== undefined && { sha256: module.sha256 }),
  };
  const live = lookup.live.find((layer) => layer.kind === 'forge' && layer.detail?.module === detail.module);
  const version = await versionOf(module, detail, live, lookup, forge);
  const isLive = live?.version === version && JSON.stringify(live.detail) === JSON.stringify(detail);
  if (!isLive) await forge.tree({ ...detail, version }, lookup.context);
  return { kind: 'forge', version, detail };
}

/** A layer may come from another node's pin, so its Forge counts no more than a Puppetfile's word for it. */
export function releaseOf({ version = '', detail = {} }: LayerInfo, config: ForgeConfig): Release {
  return { forge: forgeOf(config, detail.forge), module: detail.module ?? '', version, sha256: detail.sha256 };
}

async function versionOf(
  module: ForgeModule,
  wanted: Omit<Release, 'version'>,
  live: LayerInfo | undefined,
  lookup: Lookup,
  forge: PuppetForge,
): Promise<string> {
  const [{ version }, { context }] = [module, lookup];
  if (version !== undefined && version !== 'latest') return version;
  const known = version === undefined || live?.detail?.follows === 'latest' ? live?.version : undefined;
  if (known !== undefined && (version === undefined || !context.refresh)) return known;
  try {
    return await forge.latest(wanted.forge, wanted.module, context);
  } catch (error) {
    // Like a git remote that is down, a Forge that is down holds up no push.
    if (known === undefined || toProblem(error).code === 'module_missing') throw error;
    lookup.fail(module, error);
    return known;
  }
}

/** Many Puppetfiles name the Forge's website, which has no API, so their word counts only if the config says so. */
function forgeOf(config: ForgeConfig, named: string | undefined): string {
  if (!config.allow_puppetfile_override || named === undefined) return baseUrl(config.url);
  const url = named.includes('://') ? named : `https://${named}`;
  if (/^https?:/i.test(url) && URL.canParse(url)) return baseUrl(url);
  throw new Failure('puppetfile_invalid', `Its "forge" line must name an http:// or https:// URL, not "${named}".`);
}
