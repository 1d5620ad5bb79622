import pLimit from 'p-limit';
import type { PuppetTarget } from '../../../config/sections/puppet.js';
import { Failure, toProblem, type Problem } from '../../../system/errors.js';
import type { LayerInfo } from '../../../plan/layer.js';
import type { Environment, Master, RunContext } from '../../master.js';
import { createForge } from '../forge/index.js';
import { atLine } from '../puppetfile/index.js';
import type { ForgeModule, GitModule, Module } from '../puppetfile/module.js';
import { placeOf } from '../puppetfile/place.js';
import { createPuppetfileFinder } from './find-puppetfile.js';
import { forgeOrigin, releaseOf } from './forge-module.js';
import { createGitModules } from './git-module.js';
import type { Lookup } from './lookup.js';

/** For each environment, so that none waits behind another's remotes. */
const remotesAtOnce = 8;

/** Turns each environment's Puppetfile into layers. */
export function createModules(config: PuppetTarget, cacheFolder: string): Pick<Master, 'layers' | 'load' | 'tidy'> {
  const findPuppetfile = createPuppetfileFinder(config);
  const forge = createForge(cacheFolder, config.forge);
  const gitOrigin = createGitModules(config.default_ref);

  async function layers(environment: Environment, sources: readonly LayerInfo[], context: RunContext) {
    const puppetfile = await findPuppetfile(environment, sources, context);
    if (puppetfile === undefined) return [];
    const { live } = context;
    const liveSources = live?.layers.filter(({ kind }) => kind === 'source') ?? [];
    const limit = pLimit(remotesAtOnce);
    const where = { environment: environment.name };
    const lookup: Lookup = {
      environment,
      puppetfile,
      context,
      live: live?.layers ?? [],
      isNewCommit: live?.commit !== sources[0]?.commit,
      startedAt: performance.now(),
      async liveModule(name) {
        const before = await findPuppetfile(environment, liveSources, context).catch(() => undefined);
        return before?.modules.find((module) => module.name === name);
      },
      warn: (module, error) => context.warn({ ...problemOf(module, error), ...where }),
      fail: (module, error) => context.fail({ ...problemOf(module, error), ...where }),
    };
    for (const message of lookup.isNewCommit ? puppetfile.warnings : [])
      context.warn({ code: 'puppetfile_ignored', message, ...where });

    const modules = puppetfile.modules.filter((module) => module.kind !== 'local');
    // All are awaited, so that nothing outlives the run, and the first line at fault is the one reported.
    const results = await Promise.allSettled(modules.map((module) => limit(layerOf, module, lookup)));
    return modules.flatMap((module, index) => {
      const result = results[index];
      if (result?.status === 'fulfilled') return result.value ?? [];
      const { code, message } = problemOf(module, result?.reason);
      throw new Failure(code, message, { cause: result?.reason });
    });
  }

  async function layerOf(module: GitModule | ForgeModule, lookup: Lookup): Promise<LayerInfo | undefined> {
    const mount = placeOf(module);
    if (mount === undefined) {
      const rule = 'must be a relative path that stays inside the environment.';
      throw new Failure('puppetfile_invalid', `moduledir "${module.moduledir}" ${rule}`);
    }
    const origin = await (module.kind === 'git'
      ? gitOrigin(module, lookup)
      : forgeOrigin(module, lookup, forge, config.forge));
    // r10k takes what has an install_path for data, and leaves its spec folder alone.
    const dropsSpec = (module.excludeSpec ?? config.exclude_spec) && module.installPath === undefined;
    const place = { root: '', mount, replaces: true, ...(dropsSpec && { exclude: ['spec'] }) };
    return origin && { name: module.name, ...origin, ...place };
  }

  function problemOf({ line, name }: Module, error: unknown): Problem {
    const { code, message } = toProblem(error);
    return { code, message: `${atLine(config.puppetfile, line)}: module ${name}: ${message}` };
  }

  return {
    layers,
    load: (layer, context) => forge.tree(releaseOf(layer, config.forge), context),
    tidy: (inUse) =>
      forge.tidy(inUse.filter(({ kind }) => kind === 'forge').map((layer) => releaseOf(layer, config.forge))),
  };
}
