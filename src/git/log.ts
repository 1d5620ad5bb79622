import { runGit } from './command.js';

export interface Logged {
  readonly commit: string;
  readonly subject: string;
  readonly author: string;
  /** `removed` if only `from` has it, as after a rollback or a force-push. */
  readonly change: 'added' | 'removed';
}

/** The newest commits that only one of the two has. Gives nothing if the mirror lacks either. */
export async function commitsBetween(gitDir: string, from: string, to: string, most: number, signal: AbortSignal) {
  const options = ['--left-right', `--max-count=${most}`, '--format=%m%x00%H%x00%an%x00%s', '--encoding=UTF-8'];
  const { ok, stdout } = await runGit(['rev-list', ...options, `${from}...${to}`, '--'], {
    gitDir,
    signal,
    timeout: 60,
  });
  if (!ok) return undefined;
  return stdout.split('\n').flatMap((line): Logged[] => {
    const [side, commit, author = '', subject = ''] = line.split('\0');
    if (commit === undefined) return [];
    const change = side === '<' ? 'removed' : 'added';
    return [{ commit, subject: subject.slice(0, 300), author: author.slice(0, 100), change }];
  });
}

/** False too if the mirror lacks either. */
export async function isAncestor(gitDir: string, older: string, newer: string, signal: AbortSignal): Promise<boolean> {
  return (await runGit(['merge-base', '--is-ancestor', older, newer], { gitDir, signal, timeout: 60 })).ok;
}
