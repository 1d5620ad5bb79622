import { InvalidArgumentError, type Command } from 'commander';
import { print, printJson, table } from '../output.js';
import { configOf, examples } from '../program.js';

interface Options {
  target?: string;
  limit?: number;
  json?: boolean;
}

export function define(program: Command): void {
  program
    .command('audit')
    .description('list who asked for what, and who was refused, newest first')
    .argument('[environment]', 'only what names this environment, and freezes and thaws of all')
    .option('--target <name>', 'only this target')
    .option('--limit <number>', 'at most this many entries', parseLimit)
    .option('--json', 'print JSON')
    .addHelpText('after', examples('gitroots audit --limit 20', 'gitroots audit production --json'))
    .action(audit);
}

async function audit(environment: string | undefined, { json, ...query }: Options, command: Command): Promise<void> {
  const [config, { becomeOwnerOf }, { readAudit }, { describeDeed }] = await Promise.all([
    configOf(command),
    import('../identity.js'),
    import('../../engine/audit/files.js'),
    import('../../engine/audit/entry.js'),
  ]);
  await becomeOwnerOf(config.state_dir);
  const entries = readAudit(config, { environment, ...query });
  if (json) return printJson(entries);
  if (entries.length === 0) return print('The audit trail has no such entries.');
  const rows = entries.map((one) => [one.time.replace(/\.\d+Z$/, 'Z'), one.actor, one.trigger, describeDeed(one)]);
  print(table([['TIME', 'ACTOR', 'VIA', 'ACTION'], ...rows]));
}

function parseLimit(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('It must be a whole number, 1 or more.');
  return Number(text);
}
