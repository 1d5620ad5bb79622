import type { Command } from 'commander';
import { age, print, printJson, table } from '../output.js';
import { configOf, examples } from '../program.js';

export function define(program: Command): void {
  program
    .command('nodes')
    .description("show each node's last run: its commit, and whether it failed")
    .argument('[environment]')
    .option('--target <name>', 'only this target')
    .option('--json', 'print JSON')
    .addHelpText('after', examples('gitroots nodes', 'gitroots nodes production --json'))
    .action(nodes);
}

async function nodes(
  environment: string | undefined,
  { target, json }: { target?: string; json?: boolean },
  command: Command,
): Promise<void> {
  const [config, { becomeOwnerOf }, { Journal, journalFile }, { describeTally, listNodes }] = await Promise.all([
    configOf(command),
    import('../identity.js'),
    import('../../parts/nodes/journal.js'),
    import('../../parts/nodes/list.js'),
  ]);
  await becomeOwnerOf(config.state_dir);
  const list = listNodes(config, new Journal(journalFile(config.state_dir)).all(), { target, environment }, true);
  if (json) return printJson(list);
  if (list.nodes.length === 0)
    return print('No node has reported a run. "gitroots setup --reports" makes the master send reports to the daemon.');

  const rows = list.nodes.map((one) => [
    one.name,
    `${one.target}/${one.environment}`,
    `${one.commit?.slice(0, 7) ?? '-'}${one.inferred ? ' (inferred)' : ''}`,
    one.status,
    one.current ? 'yes' : 'no',
    age(one.time),
  ]);
  const notes = list.nodes.map(({ reason, detail, master }) =>
    reason ? [`${reason} ${detail ?? (master ? `The master ${master} has the error.` : '')}`.trim()] : [],
  );
  print(`${table([['NODE', 'ENVIRONMENT', 'COMMIT', 'STATUS', 'CURRENT', 'AGE'], ...rows], [[], ...notes])}\n`);
  for (const one of list.environments) print(`${one.target}/${one.environment}: ${describeTally(one)}`);
}
