import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { shellQuote } from '../../system/shell-quote.js';
import { makeFolder, writeAtomically } from '../../system/files.js';
import { builtInTemplate } from '../template.js';

/**
 * Writes puppetserver's two commands for static catalogs into `folder`, and gives the settings that name them.
 * They are shell scripts that know their `dirs`: puppetserver passes no arguments of ours, runs one for each catalog
 * and file, and runs it as a user who may read neither our config nor our state.
 */
export function writeStaticCatalogCommands(folder: string, dirs: readonly string[]): string {
  makeFolder(folder);
  const environmentpath = shellQuote(dirs.join(':'));
  const settings = ['code-id', 'code-content'].map((name) => {
    const path = join(folder, `gitroots-${name}`);
    const script = readFileSync(builtInTemplate(`${name}.sh`), 'utf8').replace(
      'ENVIRONMENTPATH',
      () => environmentpath,
    );
    writeAtomically(path, script, { mode: 0o755, durable: true });
    return `  ${name}-command: ${JSON.stringify(path)}`;
  });
  return ['versioned-code: {', ...settings, '}'].join('\n');
}
