import { withTemporaryFolder } from '../system/temporary.js';
import type { Access } from './access.js';
import { runGit } from './command.js';
import { diagnose } from './diagnose.js';

/** The paths of the files on a remote's default branch. It needs no mirror, and keeps nothing. */
export function listFiles(access: Access, timeout: number): Promise<string[]> {
  return withTemporaryFolder(async (gitDir) => {
    const clone = ['clone', '--bare', '--single-branch', '--no-tags', '--filter=blob:none', '--', access.url, gitDir];
    const cloned = await runGit(clone, { access, timeout });
    if (!cloned.ok) throw diagnose(access.url, cloned);
    const { stdout } = await runGit(['ls-tree', '-rz', '--name-only', 'HEAD'], { gitDir, timeout });
    return stdout.split('\0').filter(Boolean);
  });
}
