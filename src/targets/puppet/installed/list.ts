import { realpathSync } from 'node:fs';
import { join } from 'node:path';
import pLimit from 'p-limit';
import type { Config } from '../../../config/schema.js';
import type { PuppetTarget } from '../../../config/sections/puppet.js';
import type { LayerInfo } from '../../../plan/layer.js';
import { generationPath, type Generation } from '../../../store/index.js';
import { toProblem } from '../../../system/errors.js';
import { redact } from '../../../system/secrets.js';
import { unmetDependencies, type ModuleProblem } from './dependencies.js';
import { readInstalled, readMetadata } from './metadata.js';
import { isNewer, newestOf } from './newest.js';
import type { ListedModule, ModuleList } from './shape.js';

const lookupsAtOnce = 6;

/** The modules on a generation's modulepath, and those that its Puppetfile has put elsewhere. */
export async function listModules(
  { id, environment, layers }: Generation,
  target: PuppetTarget,
  config: Config,
  { outdated }: { readonly outdated: boolean },
): Promise<ModuleList> {
  const root = realpathSync(generationPath(target.dir, id));
  const place = { root, link: join(target.dir, environment), basemodulepath: config.tasks.basemodulepath };
  const installed = readInstalled(place);
  const problems = unmetDependencies(installed);
  for (const [module, { isUnreadable }] of installed) {
    const message = `The metadata.json of ${module} is not valid, so its version and dependencies are unknown.`;
    if (isUnreadable) problems.push({ code: 'metadata_invalid', module, message });
  }
  const declared = new Map(layers.filter(({ kind }) => kind !== 'source').map((layer) => [layer.name, layer]));

  async function describe(name: string): Promise<ListedModule> {
    const layer = declared.get(name);
    const metadata = layer ? readMetadata({ path: join(root, layer.mount), fence: root }) : installed.get(name);
    const tag = layer?.ref?.startsWith('refs/tags/') ? layer.ref.slice('refs/tags/'.length) : undefined;
    const version = layer?.version ?? metadata?.version ?? tag ?? null;
    const module = { name, full_name: metadata?.name ?? null, version, ...originOf(layer), latest: null };
    if (!outdated || layer === undefined) return module;
    try {
      const newest = await newestOf(layer, layers[0]?.remote ?? '', target, config);
      if (newest === undefined) return module;
      if (newest.deprecated) problems.push(deprecation(name, newest.successor));
      // A tag says more than a metadata.json that its author forgot to raise.
      const isOutdated = isNewer(newest.version, tag ?? version ?? '');
      return { ...module, latest: newest.version, outdated: isOutdated, deprecated: newest.deprecated };
    } catch (error) {
      const message = redact(`The newest version of ${name} is unknown: ${toProblem(error).message}`);
      problems.push({ code: 'lookup_failed', module: name, message });
      return module;
    }
  }

  const names = [...new Set([...installed.keys(), ...declared.keys()])].sort();
  const modules = await pLimit(lookupsAtOnce).map(names, describe);
  return { modules, problems: problems.sort((a, b) => names.indexOf(a.module) - names.indexOf(b.module)) };
}

function originOf(layer: LayerInfo | undefined): Pick<ListedModule, 'kind' | 'remote' | 'ref' | 'commit'> {
  if (layer?.remote === undefined) return { kind: layer ? 'forge' : 'local' };
  return { kind: 'git', remote: layer.remote, ref: layer.ref, commit: layer.commit };
}

function deprecation(module: string, successor: string | undefined): ModuleProblem {
  const advice = successor === undefined ? '' : ` Its successor is ${successor}.`;
  return { code: 'module_deprecated', module, message: `The Forge marks ${module} as deprecated.${advice}` };
}
