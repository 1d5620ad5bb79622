import type { SaltTarget } from '../../config/sections/salt.js';
import type { Folder } from '../../plan/manifest.js';
import { nodeAt } from '../../plan/paths.js';
import type { Problem } from '../../system/errors.js';
import type { Build } from '../master.js';

/** Salt gives empty pillar for a root that is missing or one folder too high, and says nothing. */
export function missingPillar(
  manifest: Folder,
  build: Build,
  liveCommit: string | undefined,
  { pillar }: SaltTarget,
): Problem[] {
  const { environment, liveManifest, commit } = build;
  if (environment.name !== 'base' || pillar.length === 0 || hasPillar(manifest, pillar)) return [];
  // A site that has no pillar is told once, and not at every push.
  if (liveManifest && !hasPillar(liveManifest, pillar) && liveCommit !== commit.id) return [];
  const message =
    `"${environment.branch}" has no top file in ${pillar.join(' or ')}, so minions get no pillar from base. ` +
    'Set "pillar" to the folder that has the top file, or to [] if git holds no pillar.';
  return [{ code: 'pillar_missing', message, environment: environment.name }];
}

/** Any SLS file may be the top file, as the master's `state_top` names it. */
function hasPillar(manifest: Folder, folders: readonly string[]): boolean {
  return folders.some((folder) => {
    const node = nodeAt(manifest, folder);
    return node?.kind === 'folder'
      ? [...node.entries.keys()].some((name) => name.endsWith('.sls'))
      : node?.kind === 'link';
  });
}
