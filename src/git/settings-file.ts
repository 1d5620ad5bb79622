import { LRUCache } from 'lru-cache';
import { Failure } from '../system/errors.js';
import { decodeText } from '../system/text.js';
import { readWhole } from '../plan/content.js';
import type { Folder } from '../plan/manifest.js';
import { runGit } from './command.js';

type Settings = ReadonlyMap<string, string>;

const parsed = new LRUCache<string, Settings>({ max: 500 });

/** A file in git's config format at the top of a tree, such as `.gitmodules`. `remote` names it in errors. */
export async function readSettings(tree: Folder, name: string, remote: string): Promise<Settings> {
  const file = tree.entries.get(name);
  if (file?.kind !== 'file') return new Map();
  const known = parsed.get(file.id);
  if (known !== undefined) return known;

  // Git skips a byte order mark in a file, but not on its standard input.
  const input = decodeText(await readWhole(file));
  const args = ['config', '--file', '-', '--no-includes', '--null', '--list'];
  const result = await runGit(args, { input, timeout: 60 });
  if (!result.ok) {
    const cause = result.stderr.trim().replace(/^fatal: | in standard input$/g, '') || `git ${result.ending}`;
    throw new Failure('git_file_invalid', `${remote}: cannot read ${name} (${cause}). Correct it in the repository.`);
  }
  const settings = new Map(
    result.stdout.split('\0').map((entry) => {
      const [key = '', ...value] = entry.split('\n');
      return [key, value.join('\n')];
    }),
  );
  parsed.set(file.id, settings);
  return settings;
}
