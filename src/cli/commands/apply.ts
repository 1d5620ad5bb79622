import type { Command } from 'commander';
import { configOf, examples } from '../program.js';

interface Options {
  group?: string[];
  all?: boolean;
  environment?: string;
  dryRun?: boolean;
  json?: boolean;
}

export function define(program: Command): void {
  program
    .command('apply')
    .description('apply stacks from the live environments, each after its dependencies')
    .argument('[stack...]', 'these stacks')
    .option('--group <name>', 'the stacks of this group; may be repeated', (name, names?: string[]) => [
      ...(names ?? []),
      name,
    ])
    .option('--all', 'every stack; what is not live yet is synced first')
    .option('--environment <name>', 'only in this one of their environments')
    .option('--dry-run', 'print the order, and apply nothing')
    .option('--json', 'print the summary as JSON')
    .addHelpText(
      'after',
      examples('gitroots apply network', 'gitroots apply --group shop --environment staging', 'gitroots apply --all'),
    )
    .action(apply);
}

async function apply(stacks: string[], options: Options, command: Command): Promise<void> {
  const { group: groups = [], all = false, environment, dryRun = false, json = false } = options;
  const { applyHere } = await import('../apply/apply-here.js');
  const { printSummary } = await import('../apply/print.js');
  printSummary(await applyHere(command, await configOf(command), { stacks, groups, all, environment, dryRun }), json);
}
