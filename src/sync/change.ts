import { emptyFolder, type Folder } from '../plan/manifest.js';
import { changedPaths } from '../plan/paths.js';
import type { Generation } from '../store/generation.js';
import { linkPath } from '../store/generations.js';
import type { CommandOptions } from '../system/command.js';
import { encodeName } from '../system/names.js';
import type { RunState } from './run-state.js';

/** How `validate` and `after` commands are told of a change: in variables, and the changed paths on stdin. */
export function describeChange(
  { target, stopping }: RunState,
  environment: string,
  old: Generation | undefined,
  next: Generation | undefined,
  nextManifest?: Folder,
): CommandOptions {
  const manifestOf = (generation?: Generation): Folder =>
    (generation && target.store.catalog.manifest(generation.manifest)) ?? emptyFolder;
  const paths = changedPaths(manifestOf(old), nextManifest ?? manifestOf(next));
  // A path with a line break in it must not pass for two.
  const lines = paths.map((path) => `${/^"|\n/.test(path) ? JSON.stringify(path) : path}\n`);
  return {
    timeout: target.config.command_timeout,
    signal: stopping,
    keep: 16 * 1024,
    input: encodeName(lines.join('')),
    env: {
      GITROOTS_TARGET: target.name,
      GITROOTS_ENVIRONMENT: environment,
      GITROOTS_BRANCH: (next ?? old)?.branch ?? '',
      GITROOTS_ACTION: next === undefined ? 'removed' : old === undefined ? 'created' : 'updated',
      GITROOTS_OLD_COMMIT: old?.commit ?? '',
      GITROOTS_NEW_COMMIT: next?.commit ?? '',
      GITROOTS_PATH: linkPath(target.store, environment),
    },
  };
}
