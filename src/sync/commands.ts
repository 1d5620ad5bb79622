import { emptyFolder, type Folder } from '../plan/manifest.js';
import { changedPaths } from '../plan/paths.js';
import { linkPath, lockFile, type Generation } from '../store/index.js';
import type { CommandOptions } from '../system/command.js';
import { takeLock, type Unlock } from '../system/lock.js';
import { encodeName } from '../system/names.js';
import type { Context } from './context.js';

// What `validate` and `after` commands have in common.

/** They run one at a time in each of two lanes, whichever process runs them. */
export function laneFile({ target }: Context, isProtected: boolean): string {
  return lockFile(target.store, isProtected ? 'protected-commands' : 'other-commands');
}

export function takeLane(context: Context, step: string, environment: string, isProtected: boolean): Promise<Unlock> {
  const doing = { step, environment, isQueued: true, waitingFor: 'an earlier "validate" or "after" command to end' };
  return context.watch(doing, () => takeLock(laneFile(context, isProtected), context.signal));
}

/** They are told of a change in variables, and get the changed paths on stdin. */
export function describeChange(
  { target, signal }: Context,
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
    signal,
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
