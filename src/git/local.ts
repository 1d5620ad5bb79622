import { mkdirSync } from 'node:fs';
import type { SimpleGit } from 'simple-git';
import { Failure } from '../system/errors.js';

// Housekeeping inside a mirror. Whatever talks to a remote or streams goes through command.ts instead: simple-git
// cannot kill a process group, and holds all output in memory.

const settings = {
  'gc.auto': '0', // A detached gc would outlive the run, and drop commits that a rollback needs.
  'gc.autoDetach': 'false',
  'maintenance.auto': 'false',
  'core.bigFileThreshold': '16m', // Git streams what is larger.
  'core.packedGitLimit': '128m',
  'core.packedGitWindowSize': '32m',
};

export async function localGit(gitDir: string): Promise<SimpleGit> {
  const { simpleGit } = await import('simple-git');
  return simpleGit({
    baseDir: gitDir,
    // simple-git takes a killed git for one that had nothing to say, which would read as "no branches".
    errors: (error, { exitCode, stdErr }) => {
      if (exitCode === 0) return error;
      return Buffer.concat([Buffer.from(`git ended with ${exitCode} in ${gitDir}: `), ...stdErr]);
    },
  });
}

/** The options that give a git command the settings of a mirror. */
export const mirrorOptions = Object.entries(settings).flatMap(([key, value]) => ['-c', `${key}=${value}`]);

export async function initMirror(gitDir: string, objectFormat: 'sha1' | 'sha256'): Promise<void> {
  mkdirSync(gitDir, { recursive: true, mode: 0o700 });
  await inMirror(gitDir, ['init', '--bare', `--object-format=${objectFormat}`]);
}

/** Each fetch reads every ref several times, and one file is much quicker to read than a file for each. */
export async function packRefs(gitDir: string): Promise<void> {
  await inMirror(gitDir, ['pack-refs', '--all']);
}

export async function inMirror(gitDir: string, args: readonly string[]): Promise<string> {
  try {
    return await (await localGit(gitDir)).raw([...args]);
  } catch (error) {
    const message = error instanceof Error ? error.message.trim() : String(error);
    throw new Failure(/No space left|quota exceeded/.test(message) ? 'disk_full' : 'fetch_failed', message);
  }
}
