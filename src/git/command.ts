import { runCommand, type CommandOptions, type CommandResult } from '../system/command.js';
import type { Access } from './access.js';

/** What git would take from a hook or a shell that started us, to work on some other repository. */
const inherited = [
  'GIT_ALTERNATE_OBJECT_DIRECTORIES',
  'GIT_COMMON_DIR',
  'GIT_DIR',
  'GIT_INDEX_FILE',
  'GIT_NAMESPACE',
  'GIT_OBJECT_DIRECTORY',
  'GIT_PREFIX',
  'GIT_QUARANTINE_PATH',
  'GIT_WORK_TREE',
];

/** Laid over our own environment for each git process. */
export const gitEnv: Readonly<Record<string, string | undefined>> = {
  ...Object.fromEntries(inherited.map((name) => [name, undefined])),
  GIT_NO_REPLACE_OBJECTS: '1',
  GIT_TERMINAL_PROMPT: '0',
  LC_ALL: 'C',
};

export interface GitOptions extends CommandOptions {
  readonly gitDir?: string;
  /** For a command that talks to a remote. */
  readonly access?: Access;
}

/** Runs git with no prompt, in English, in a process group of its own, and keeps all of its output. */
export function runGit(args: readonly string[], { gitDir, access, ...options }: GitOptions): Promise<CommandResult> {
  const argv = ['git', ...(gitDir === undefined ? [] : ['--git-dir', gitDir]), ...args];
  return runCommand(argv, { cwd: '/', keep: Infinity, ...options, env: { ...gitEnv, ...access?.env, ...options.env } });
}
