import pLimit from 'p-limit';
import type { PuppetTarget } from '../../../config/sections/puppet.js';
import { Failure, toProblem, type Problem } from '../../../errors.js';
import type { LayerInfo } from '../../../plan/layer.js';
import type { Environment, Master, RunContext } from '../../master.js';
import { createForge } from '../forge/index.js';
import { oncePerRun } from '../once-per-run.js';
import { atLine } from '../puppetfile/index.js';
import type { ForgeModule, GitModule, Module } from '../puppetfile/module.js';
import { placeOf } from '../puppetfile/place.js';
import { createPuppetfileFinder, type FoundPuppetfile } from './find-puppetfile.js';
import { forgeLayer, releaseOf } from './forge-module.js';
import { candidates, findRef, noSuchRef, type Found } from './git-module.js';

export type Modules = Required<Pick<Master, 'layers' | 'load'>> & {
  tidy(inUse: readonly LayerInfo[]): Promise<void>;
};

interface Request {
  readonly environment: Environment;
  readonly puppetfile: FoundPuppetfile;
  readonly context: RunContext;
}

const remotesAtOnce = 8;

/** Turns each environment's Puppetfile into layers. */
export function createModules(config: PuppetTarget, cacheFolder: string): Modules {
  const findPuppetfile = createPuppetfileFinder(config.puppetfile);
  const forge = createForge(cacheFolder, config.forge);
  const limit = pLimit(remotesAtOnce);
  const lookUps = oncePerRun<Promise<Found | undefined>>();

  function problemOf({ line, name }: Module, error: unknown): Problem {
    const { code, message } = toProblem(error);
    return { code, message: `${atLine(config.puppetfile, line)}: module ${name}: ${message}` };
  }

  async function gitLayer(module: GitModule, { environment, puppetfile, context }: Request) {
    const repository = context.repositories.open(module.remote, puppetfile.remote);
    const refs = candidates(module, environment.branch, config.default_ref);
    for (const ref of refs) {
      const key = `${ref.kind}\0${ref.name}\0${repository.remote}`;
      const found = await lookUps(context, key, () => limit(() => findRef(repository, ref)));
      if (found) return { kind: 'module', remote: repository.remote, ...found };
    }
    if (!module.optional) throw noSuchRef(repository, refs);
    context.warn({ ...problemOf(module, noSuchRef(repository, refs)), environment: environment.name });
    return undefined;
  }

  async function layerOf(module: GitModule | ForgeModule, request: Request): Promise<LayerInfo[]> {
    const { environment, puppetfile, context } = request;
    const mount = placeOf(module);
    if (mount === undefined)
      throw new Failure(
        'puppetfile_invalid',
        `moduledir "${module.moduledir}" must be a relative path that stays inside the environment.`,
      );
    const origin =
      module.kind === 'git'
        ? await gitLayer(module, request)
        : await forgeLayer(module, {
            forge,
            config: config.forge,
            named: puppetfile.forge,
            live: context.live(environment.name)?.layers ?? [],
            context,
            fail: (error) => context.fail({ ...problemOf(module, error), environment: environment.name }),
          });
    // r10k takes what has an install_path for data, and leaves its spec folder alone.
    const dropsSpec = (module.excludeSpec ?? config.exclude_spec) && module.installPath === undefined;
    const place = { name: module.name, root: '', mount, replaces: true, ...(dropsSpec && { exclude: ['spec'] }) };
    return origin === undefined ? [] : [{ ...origin, ...place }];
  }

  return {
    async layers(environment, sources, context) {
      const puppetfile = await findPuppetfile(sources, context);
      if (puppetfile === undefined) return [];
      if (context.live(environment.name)?.commit !== sources[0]?.commit) {
        for (const message of puppetfile.warnings)
          context.warn({ code: 'puppetfile_ignored', message, environment: environment.name });
      }
      const modules = puppetfile.modules.filter((module) => module.kind !== 'local');
      // All are awaited, so that nothing outlives the run, and the first line at fault is the one reported.
      const results = await Promise.allSettled(
        modules.map((module) => layerOf(module, { environment, puppetfile, context })),
      );
      return modules.flatMap((module, index) => {
        const result = results[index];
        if (result?.status === 'fulfilled') return result.value;
        const { code, message } = problemOf(module, result?.reason);
        throw new Failure(code, message, { cause: result?.reason });
      });
    },
    load: (layer, context) => forge.tree(releaseOf(layer), context),
    tidy: (inUse) => forge.tidy(inUse.filter(({ kind }) => kind === 'forge').map(releaseOf)),
  };
}
