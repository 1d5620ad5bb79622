import pLimit from 'p-limit';
import type { ForgeConfig } from '../../../config/sections/puppet.js';
import { Failure, errorCode } from '../../../system/errors.js';
import type { Folder } from '../../../plan/manifest.js';
import type { RunContext } from '../../master.js';
import { oncePerRun } from '../once-per-run.js';
import { createDownloadCache } from './cache.js';
import type { Release } from './release.js';

/** Within one run, each question goes to the network at most once, however many environments ask it. */
export interface Forge {
  latest(forge: string, module: string, context: RunContext): Promise<string>;
  tree(release: Release, context: RunContext): Promise<Folder>;
  tidy(inUse: readonly Release[]): Promise<void>;
}

const requestsAtOnce = 6;

export function createForge(cacheFolder: string, config: ForgeConfig): Forge {
  const cache = createDownloadCache(cacheFolder, config);
  const limit = pLimit(requestsAtOnce);
  const versions = oncePerRun<Promise<string>>();
  const downloads = oncePerRun<Promise<void>>();
  const healths = oncePerRun<{ fault?: unknown }>();

  /** Once a Forge is found to be down, the run's other requests do not each wait to learn the same. */
  function ask<T>(forge: string, context: RunContext, request: () => Promise<T>): Promise<T> {
    const health = healths(context, forge, () => ({}));
    return limit(async () => {
      if (health.fault !== undefined) throw health.fault;
      try {
        return await request();
      } catch (error) {
        if (errorCode(error) === 'forge_unreachable') health.fault = error;
        throw error;
      }
    });
  }

  return {
    latest: (forge, module, context) =>
      versions(context, forge + module, () =>
        ask(forge, context, async () => (await import('./api.js')).latestVersion(forge, module, config)),
      ),

    async tree(release, context) {
      const cached = cache.read(release);
      if (cached) return cached;
      const { forge, module, version, sha256 } = release;
      await downloads(context, JSON.stringify([forge, module, version, sha256]), () =>
        ask(forge, context, () => cache.add(release, context.warn)),
      );
      const tree = cache.read(release);
      if (tree) return tree;
      throw new Failure('forge_cache_damaged', `The download of ${module} has vanished. The next run gets it again.`);
    },

    tidy: (inUse) => cache.tidy(inUse),
  };
}
