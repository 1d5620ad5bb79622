import type { ForgeConfig } from '../../../config/sections/puppet.js';
import { Failure, toProblem } from '../../../errors.js';
import type { LayerInfo } from '../../../plan/layer.js';
import type { RunContext } from '../../master.js';
import type { Forge } from '../forge/index.js';
import { baseUrl, type Release } from '../forge/release.js';
import type { ForgeModule } from '../puppetfile/module.js';

export interface ForgeLookUp {
  readonly forge: Forge;
  readonly config: ForgeConfig;
  /** The Puppetfile's `forge` line. */
  readonly named: string | undefined;
  /** The layers that are live in this environment. */
  readonly live: readonly LayerInfo[];
  readonly context: RunContext;
  /** Fails the run, but not the environment. */
  readonly fail: (error: unknown) => void;
}

/** Settles a module's version, and downloads it now, while a failure can still name its line. */
export async function forgeLayer(
  module: ForgeModule,
  lookUp: ForgeLookUp,
): Promise<Pick<LayerInfo, 'kind' | 'version' | 'detail'>> {
  const detail = {
    module: `${module.owner}-${module.name}`,
    forge: forgeOf(lookUp),
    ...(module.version === 'latest' && { follows: 'latest' }),
    ...(module.sha256 !== undefined && { sha256: module.sha256 }),
  };
  const live = lookUp.live.find((layer) => layer.kind === 'forge' && layer.detail?.module === detail.module);
  const version = await versionOf(module, detail, live, lookUp);
  const isLive = live?.version === version && JSON.stringify(live.detail) === JSON.stringify(detail);
  if (!isLive) await lookUp.forge.tree({ ...detail, version }, lookUp.context);
  return { kind: 'forge', version, detail };
}

export function releaseOf({ version = '', detail = {} }: LayerInfo): Release {
  return { forge: detail.forge ?? '', module: detail.module ?? '', version, sha256: detail.sha256 };
}

async function versionOf(
  { version }: ForgeModule,
  wanted: Omit<Release, 'version'>,
  live: LayerInfo | undefined,
  { forge, context, fail }: ForgeLookUp,
): Promise<string> {
  if (version !== undefined && version !== 'latest') return version;
  const known = version === undefined || live?.detail?.follows === 'latest' ? live?.version : undefined;
  if (known !== undefined && (version === undefined || !context.refresh)) return known;
  try {
    return await forge.latest(wanted.forge, wanted.module, context);
  } catch (error) {
    // Like a git remote that is down, a Forge that is down holds up no push.
    if (known === undefined || toProblem(error).code === 'module_missing') throw error;
    fail(error);
    return known;
  }
}

/** Many Puppetfiles name the Forge's website, which has no API, so their word counts only if the config says so. */
function forgeOf({ config, named }: ForgeLookUp): string {
  if (!config.allow_puppetfile_override || named === undefined) return baseUrl(config.url);
  const url = named.includes('://') ? named : `https://${named}`;
  if (/^https?:/i.test(url) && URL.canParse(url)) return baseUrl(url);
  throw new Failure('puppetfile_invalid', `Its "forge" line must name an http:// or https:// URL, not "${named}".`);
}
