import pLimit, { type LimitFunction } from 'p-limit';
import type { ForgeConfig } from '../../../config/sections/puppet.js';
import { Failure, errorCode } from '../../../system/errors.js';
import type { Folder } from '../../../plan/manifest.js';
import type { RunContext } from '../../master.js';
import { oncePer } from '../once-per.js';
import { createDownloadCache } from './cache.js';
import type { Release } from './release.js';

/** Within one run, each question goes to the network at most once, however many environments ask it. */
export interface PuppetForge {
  latest(forge: string, module: string, context: RunContext): Promise<string>;
  tree(release: Release, context: RunContext): Promise<Folder>;
  tidy(inUse: readonly Release[]): Promise<void>;
}

const requestsAtOnce = 6;

export function createForge(cacheFolder: string, config: ForgeConfig): PuppetForge {
  const cache = createDownloadCache(cacheFolder, config);
  const limits = oncePer<LimitFunction>();
  const answers = oncePer<Promise<unknown>>();
  const healths = oncePer<{ fault?: unknown }>();

  /** Each environment has a limit of its own, so that none waits behind another's downloads. */
  function ask<T>(forge: string, question: unknown[], context: RunContext, send: () => Promise<T>): Promise<T> {
    const health = healths(context.run, forge, () => ({}));
    const sendUnlessDown = async (): Promise<T> => {
      // Once a Forge is found to be down, the run's other requests do not each wait to learn the same.
      if (health.fault !== undefined) throw health.fault;
      try {
        return await send();
      } catch (error) {
        if (errorCode(error) === 'forge_unreachable') health.fault = error;
        throw error;
      }
    };
    const limit = limits(context, '', () => pLimit(requestsAtOnce));
    return limit(() => answers(context.run, JSON.stringify([forge, question]), sendUnlessDown) as Promise<T>);
  }

  return {
    latest: (forge, module, context) =>
      ask(forge, [module], context, async () => {
        const { currentRelease } = await import('./api.js');
        return (await currentRelease(forge, module, config)).version;
      }),

    async tree(release, context) {
      const cached = cache.read(release);
      if (cached) return cached;
      const { forge, module, version, sha256 } = release;
      await ask(forge, [module, version, sha256], context, () => cache.add(release, context.warn));
      const tree = cache.read(release);
      if (tree) return tree;
      throw new Failure('forge_cache_damaged', `The download of ${module} has vanished. The next run gets it again.`);
    },

    tidy: (inUse) => cache.tidy(inUse),
  };
}
