import { dirname, join, resolve } from 'node:path';
import type { Settings } from './master-config.js';
import { textOf, type Named, type Note } from './options.js';

/** A cron expression that polls every remote at least as often as the master polls any. */
export function schedule(remotes: readonly Named[], note: Note): string {
  const intervals = new Set(
    remotes.map(([, remote]) => Math.max(1, Math.floor(Number(remote.option('update_interval')) || 60))),
  );
  if (intervals.size > 1)
    note('update_interval differs between the remotes. "schedule" polls all of them at the shortest.');
  const seconds = Math.min(...intervals);
  if (seconds < 60) return `*/${seconds} * * * * *`;
  if (seconds < 3600) return seconds < 120 ? '* * * * *' : `*/${Math.floor(seconds / 60)} * * * *`;
  return `0 */${Math.min(23, Math.floor(seconds / 3600))} * * *`;
}

export function configFile(file: string, settings: Settings, note: Note): string {
  const pattern = textOf(settings.default_include) ?? 'master.d/*.conf';
  const usable = /^[^*?[]*\/\*[^*?[/]*$/.test(pattern);
  const path = resolve(
    dirname(file),
    usable ? pattern.replace(/\*$/, '*.conf').replace('*', 'gitroots') : 'master.d/gitroots.conf',
  );
  if (!usable) note(`default_include may not cover ${path}. Add that to the master's "include".`);
  return path;
}

/** Salt puts `root_dir` in front of it. */
export function cachedir(settings: Settings): string {
  const [root, path] = [textOf(settings.root_dir) ?? '/', textOf(settings.cachedir) ?? '/var/cache/salt/master'];
  return path.startsWith(join(root, '/')) ? path : join(root, path);
}
