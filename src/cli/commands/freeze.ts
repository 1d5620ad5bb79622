import type { Command } from 'commander';
import { print, printJson } from '../output.js';
import { freezeLine } from '../../engine/freezes/status.js';
import { examples } from '../program.js';
import { user } from '../user.js';

interface Options {
  reason: string;
  until?: string;
  target?: string;
  json?: boolean;
}

export function define(program: Command): void {
  program
    .command('freeze')
    .description('keep environments as they are, whatever is pushed')
    .argument('[environment...]', 'these environments (default: all, and no new ones)')
    .requiredOption('--reason <text>', 'why, for whoever finds a push held')
    .option('--until <when>', 'a duration, a date or a time (default: until "gitroots thaw")')
    .option('--target <name>', 'only this target')
    .option('--json', 'print the new freezes as JSON')
    .addHelpText(
      'after',
      examples(
        'gitroots freeze production --reason "database move" --until 2h',
        'gitroots freeze --reason "end of year" --until "2030-01-06 09:00"',
      ),
    )
    .action(async (environments: string[], { json, ...options }: Options, command: Command) => {
      const { withEngine } = await import('../engine.js');
      const freezes = await withEngine(command, (engine) =>
        engine.freeze({ trigger: 'cli', by: user, environments, ...options }),
      );
      if (json) printJson({ freezes });
      else print(freezes.map(freezeLine).join('\n'));
    });
}
