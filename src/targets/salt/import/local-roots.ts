import { existsSync } from 'node:fs';
import { isSettings, type Settings } from './master-config.js';
import { listOf, textOf, type Note } from './options.js';

export type Roots = Record<string, string[]>;

const defaults = { file_roots: ['/srv/salt', '/srv/spm/salt'], pillar_roots: ['/srv/pillar', '/srv/spm/pillar'] };

/** The master's own `file_roots`, placed as `fileserver_backend` places them. */
export function localStates(settings: Settings, note: Note): { before?: Roots; after?: Roots } | undefined {
  const backends = backendsOf(settings);
  if (!backends.includes('gitfs'))
    note('fileserver_backend has no gitfs, so gitfs_remotes are not served today. They will be.');
  if (!backends.includes('roots')) {
    if (settings.file_roots)
      note('file_roots was not carried over: fileserver_backend has no roots, so it is not served today.');
    return undefined;
  }
  const roots = localRoots(settings, 'file_roots', note);
  const gitFirst = backends.includes('gitfs') && backends.indexOf('gitfs') < backends.indexOf('roots');
  return roots && (gitFirst ? { after: roots } : { before: roots });
}

export function localRoots(settings: Settings, key: keyof typeof defaults, note: Note): Roots | undefined {
  const value = settings[key];
  if (!isSettings(value)) {
    const found = defaults[key].filter((path) => existsSync(path));
    if (found.length === 0)
      note(`${key} is not set, and its default ${defaults[key][0]} is not on this machine, so it was left out.`);
    return found.length > 0 ? { base: found } : undefined;
  }
  const roots = Object.entries(value).map(([environment, paths]): [string, string[]] => [
    environment,
    [paths].flat().flatMap((path) => textOf(path) ?? []),
  ]);
  for (const path of roots.flatMap(([, paths]) => paths)) {
    if (!path.startsWith('/')) note(`${key}: ${path} is relative, and now starts at the folder of gitroots' config.`);
  }
  const filled = roots.filter(([, paths]) => paths.length > 0);
  return filled.length > 0 ? Object.fromEntries(filled) : undefined;
}

export function backendsOf(settings: Settings): string[] {
  return listOf(settings.fileserver_backend ?? 'roots').map((backend) => (backend === 'git' ? 'gitfs' : backend));
}
