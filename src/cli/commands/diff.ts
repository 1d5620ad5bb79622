import type { Command } from 'commander';
import type { Diff, DiffOptions } from '../../engine/diff/shape.js';
import { describeMove } from '../../plan/moved.js';
import { becomeStateOwner } from '../identity.js';
import { print, printJson, table } from '../output.js';
import { configOf, examples } from '../program.js';

export function define(program: Command): void {
  program
    .command('diff')
    .description('compare two generations, commits or environments; by default, the previous and the live one')
    .argument('<environment>')
    .option('--from <version>', 'a generation, commit, tag or environment (default with --to: what is live)')
    .option('--to <version>', 'the same (default: what is live)')
    .option('--patch', "show the files' text too, secrets included")
    .option('--target <name>', 'the target, if several have that environment')
    .option('--json', 'print JSON')
    .addHelpText('after', examples('gitroots diff base', 'gitroots diff production --to feature_x --patch'))
    .action(async (name: string, options: DiffOptions & { json?: boolean }, command: Command) => {
      const [config, { diff }] = await Promise.all([configOf(command), import('../../engine/diff/index.js')]);
      await becomeStateOwner(config);
      (options.json ? printJson : printDiff)(await diff(config, name, options));
    });
}

function printDiff({ from, to, commits, commits_complete, layers, files }: Diff): void {
  const side = (label: string, { environment, commit, generation }: Diff['from']): string[] => {
    return [label, environment, commit.slice(0, 12), generation ?? 'never live'];
  };
  const section = (title: string, text: string): void => {
    if (text !== '') print(`\n${title}\n${text.replace(/^/gm, '  ')}`);
  };
  print(table([side('from', from), side('to', to)]));
  const log = commits.map(({ change, source, commit, subject, author }) => {
    return [change === 'added' ? '+' : '-', source, commit.slice(0, 12), `${subject} (${author})`];
  });
  section('Commits', table(log));
  if (!commits_complete) print('Not all commits are listed: there are too many, or the mirror lacks them.');
  section('Layers', layers.map(({ kind, name, from, to }) => describeMove({ kind, name, from, to })).join('\n'));
  section('Files', table(files.map(({ change, path }) => [change, path])));
  if (files.length === 0) print('\nNo file differs.');
  for (const { patch } of files) if (patch !== undefined) print(`\n${patch.trimEnd()}`);
}
