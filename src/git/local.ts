import { mkdirSync } from 'node:fs';
import { Failure } from '../system/errors.js';
import { runGit } from './command.js';

const settings = {
  'gc.auto': '0', // A detached gc would outlive the run, and drop commits that a rollback needs.
  'gc.autoDetach': 'false',
  'maintenance.auto': 'false',
  'core.bigFileThreshold': '16m', // Git streams what is larger.
  'core.packedGitLimit': '128m',
  'core.packedGitWindowSize': '32m',
};

/** The options that give a git command the settings of a mirror. */
export const mirrorOptions = Object.entries(settings).flatMap(([key, value]) => ['-c', `${key}=${value}`]);

export async function initMirror(gitDir: string, objectFormat: 'sha1' | 'sha256'): Promise<void> {
  mkdirSync(gitDir, { recursive: true, mode: 0o700 });
  const options = ['--bare', '--template=', `--object-format=${objectFormat}`];
  // In a reftable, all refs share one lock, so a protected environment's fetch would wait for the others.
  await inMirror(gitDir, ['-c', 'init.defaultRefFormat=files', 'init', ...options]);
}

/** Each fetch reads every ref several times, and one file is much quicker to read than a file for each. */
export async function packRefs(gitDir: string): Promise<void> {
  await inMirror(gitDir, ['pack-refs', '--all']);
}

/** Runs a command that needs no remote, and gives its output. */
export async function inMirror(gitDir: string, args: readonly string[]): Promise<string> {
  const { ok, ending, stdout, stderr } = await runGit([...mirrorOptions, ...args], { gitDir, timeout: 3600 });
  if (ok) return stdout;
  const code = /No space left|quota exceeded/.test(stderr) ? 'disk_full' : 'fetch_failed';
  throw new Failure(code, `git ${ending} in ${gitDir}: ${stderr.trim()}`);
}
