import { backendsOf } from './local-roots.js';
import { isSettings, type MasterConfig, type Settings } from './master-config.js';
import { repack, textOf, type Note } from './options.js';

export interface Replaced {
  readonly gitfs: boolean;
  readonly gitPillar: boolean;
}

/** What to change in the master's config, file by file. */
export function cutOver({ files, settings }: MasterConfig, replaced: Replaced): string[] {
  const goes = (key: string): boolean =>
    (replaced.gitfs && /^(gitfs_|file_roots$)/.test(key)) ||
    (replaced.gitPillar && /^(git_pillar_|pillar_roots$)/.test(key));
  const backends = [...new Set(backendsOf(settings).map((backend) => (backend === 'gitfs' ? 'roots' : backend)))];
  const steps = files.flatMap(({ path, settings: own }) => {
    const keys = Object.keys(own).filter(goes);
    const changes = [
      replaced.gitfs && 'fileserver_backend' in own && `set fileserver_backend to [${backends.join(', ')}]`,
      keys.length > 0 && `remove ${keys.join(', ')}`,
      gitPillarEntries(own).length > 0 && 'remove git from ext_pillar',
    ];
    return changes.filter((change) => change !== false).map((change) => `- In ${path}, ${change}.`);
  });
  return [
    'For a trial that leaves the master alone, comment out config_file and run "gitroots sync".',
    'To cut over, make these changes, then sync with config_file, which restarts the master:',
    ...steps,
  ];
}

/** The remotes under each `git` of `ext_pillar`. */
export function gitPillarEntries(settings: Settings): unknown[] {
  return [settings.ext_pillar].flat().flatMap((entry) => (isSettings(entry) ? [entry.git ?? []].flat() : []));
}

/** Settings of the master that mean something else once git is gone from it. */
export function noteSideEffects(settings: Settings, replaced: Replaced, note: Note): void {
  const user = textOf(settings.user) ?? 'root';
  if (replaced.gitPillar) {
    note(
      `Pillar is now plain files. Set "group" to the group of the master's user, ${user}, to keep other local users out.`,
    );
    const kinds = [settings.ext_pillar].flat().flatMap((entry) => (isSettings(entry) ? Object.keys(entry) : []));
    if (settings.ext_pillar_first)
      note('ext_pillar_first no longer applies to pillar from git: that now wins over pillar_roots.');
    if (kinds.slice(0, kinds.lastIndexOf('git')).some((kind) => kind !== 'git'))
      note('ext_pillar: those listed before git now come after it, and win where both set a key.');
    if (settings.pillar_cache)
      note(
        'pillar_cache is on, and gitroots does not clear it, so a pushed change waits for pillar_cache_ttl. ' +
          'Turn it off, or add "after: [[salt-run, pillar.clear_pillar_cache]]" to the target.',
      );
  }
  for (const key of ['file_ignore_regex', 'file_ignore_glob', 'fileserver_ignoresymlinks']) {
    if (replaced.gitfs && settings[key]) note(`${key} now applies to files from git too.`);
  }
}

/** Sites either send such an event to make gitfs fetch, or act on the one that gitfs sends after a fetch. */
export function noteReactors(settings: Settings, note: Note): void {
  for (const tag of Object.keys(repack(settings.reactor))) {
    if (!/^salt\/fileserver\/(gitfs|\*)|git_pillar/.test(tag)) continue;
    note(
      `reactor: ${tag} will have no effect. If a push sends it to start a fetch, send gitroots a webhook instead ` +
        '(docs/webhooks.md). If it acts on new commits, make that an "after" command of the target.',
    );
  }
}
