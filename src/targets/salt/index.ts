import type { SaltTarget } from '../../config/sections/salt.js';
import { Failure } from '../../system/errors.js';
import type { Folder } from '../../plan/manifest.js';
import { isWithin, nodeAt } from '../../plan/paths.js';
import type { Environment, Master } from '../master.js';
import { renderBackend } from './backend.js';
import { dropFileLists } from './file-lists.js';
import { changedLargeFiles } from './large-files.js';
import { meaningOf } from './meaning.js';
import { missingPillar } from './missing-pillar.js';
import { saltModules } from './modules.js';
import { misreadName, saltNaming } from './naming.js';
import { hiddenTops, pillarTops } from './pillar-tops.js';
import { rootsRenderer } from './roots.js';

export function createSaltMaster(name: string, config: SaltTarget): Master {
  const tops = pillarTops(config);
  const modules = saltModules(config);
  const folder = modules?.folder;
  return {
    naming: saltNaming(config.slashes),
    absoluteLinks: false,
    fingerprint: JSON.stringify([config.states, config.pillar, config.git_pillar, tops.id]),
    modules,
    render: config.backend && folder ? () => renderBackend(name, config, folder) : rootsRenderer(name, config, folder),

    async finish(manifest, build, context) {
      const { environment, layers, liveManifest } = build;
      // As with gitfs, base may start without states, as when they all come from `local_roots`.
      const mayLack =
        config.sources.every(({ optional }) => optional) && !(liveManifest && hasStates(liveManifest, config.states));
      if (!mayLack) requireStates(manifest, environment, config.states);
      const warning = context.live ? undefined : misreadName(environment.name);
      if (warning) context.warn(warning);
      for (const problem of missingPillar(manifest, build, context.live?.commit, config)) context.warn(problem);
      for (const problem of hiddenTops(layers, config.pillar, environment.name)) context.warn(problem);
      return tops.add(manifest);
    },

    refuseLink(from, to) {
      // Every minion may download all of states. A link to a folder above pillar exposes it too.
      const served = config.states.some((states) => isWithin(from, states) || isWithin(states, from));
      const secret = config.pillar.some((pillar) => isWithin(to, pillar) || isWithin(pillar, to));
      const servedAnyway = config.states.some((states) => isWithin(to, states));
      return served && secret && !servedAnyway ? 'it leads from states into pillar' : undefined;
    },

    meaningOf,
    reviewChange: changedLargeFiles,

    async notify(environments, warn) {
      if (!config.backend) await dropFileLists(config, environments, warn);
      return 'done';
    },
  };
}

function hasStates(manifest: Folder, states: readonly string[]): boolean {
  return states.some((folder) => (nodeAt(manifest, folder)?.kind ?? 'file') !== 'file');
}

/** An empty base would take every state away from every minion. */
function requireStates(manifest: Folder, environment: Environment, states: readonly string[]): void {
  const [first] = states;
  if (!environment.isDefault || first === undefined) return;
  if (hasStates(manifest, states)) return;
  throw new Failure(
    'states_missing',
    `"${environment.branch}" has no folder ${states.join(' or ')}, so ${environment.name} would have no states. ` +
      `If they are at the top of the repository, add "mount: ${first}" to the source; if elsewhere, set "states".`,
  );
}
