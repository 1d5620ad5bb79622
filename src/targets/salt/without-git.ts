import type { SaltTarget } from '../../config/sections/salt.js';
import { publicUrl } from '../../git/access.js';
import { isWithin } from '../../plan/paths.js';
import { backendsOf } from './import/local-roots.js';
import { isSettings, type Settings } from './import/master-config.js';
import { readRemotes, type Role } from './import/options.js';

/** A master's settings, without the gitfs and the git_pillar remotes that this target takes the place of. */
export function withoutGit(settings: Settings, { sources, pillar }: SaltTarget): Settings {
  const pillarSources = sources.filter(({ mount }) => pillar.some((folder) => isWithin(mount, folder)));
  const areAmong = (ours: typeof sources, role: Role, entries: unknown): boolean => {
    const remotes = readRemotes(role, entries, settings, () => {});
    return (
      remotes.length > 0 && remotes.every(({ url }) => ours.some(({ remote }) => publicUrl(remote) === publicUrl(url)))
    );
  };

  const ext_pillar = [settings.ext_pillar ?? []].flat().flatMap((entry: unknown) => {
    if (!isSettings(entry) || !('git' in entry)) return [entry];
    const git = [entry.git].flat().filter((remote) => !areAmong(pillarSources, 'git_pillar', [remote]));
    return git.length > 0 ? [{ git }] : [];
  });
  const replacesGitfs = areAmong(sources, 'gitfs', settings.gitfs_remotes);
  const fileserver_backend = backendsOf(settings).filter((name) => name !== 'gitfs' || !replacesGitfs);
  return { ...settings, ext_pillar, fileserver_backend };
}
