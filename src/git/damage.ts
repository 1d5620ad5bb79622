import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { ifExists } from '../system/files.js';
import { runGit } from './command.js';
import { mirrorOptions } from './local.js';

/**
 * Call it with the mirror's lock held: any lock of git's outside `except` was then left by a process that died. It says
 * whether there was one.
 */
export function removeStaleLocks(gitDir: string, except: string): boolean {
  const paths = ifExists(() => readdirSync(gitDir, { recursive: true, encoding: 'utf8' })) ?? [];
  const stale = paths.filter((path) => path.endsWith('.lock') && !path.startsWith(except));
  for (const path of stale) rmSync(join(gitDir, path), { force: true });
  return stale.length > 0;
}

/**
 * Whether a fetch has failed through the mirror's fault: git names a file of the mirror, or cannot walk its history. A
 * clone would be the worst answer to a server that is in trouble.
 */
export async function isDamaged(
  gitDir: string,
  failure: Error,
  { timeout, signal }: { readonly timeout: number; readonly signal: AbortSignal },
): Promise<boolean> {
  if (failure.message.includes(gitDir)) return true;
  const walk = [...mirrorOptions, 'rev-list', '--objects', '--all', '--quiet'];
  const { exitCode } = await runGit(walk, { gitDir, timeout, signal, env: { GIT_REF_PARANOIA: '1' } });
  return exitCode !== 0 && exitCode !== null;
}
