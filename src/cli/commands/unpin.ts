import type { Command } from 'commander';
import { printRun } from '../print-run.js';
import { examples } from '../program.js';
import { user } from '../user.js';

export function define(program: Command): void {
  program
    .command('unpin')
    .description('let an environment follow its branch again, and sync it')
    .argument('<environment>')
    .option('--target <name>', 'the target, if several have that environment')
    .option('--json', 'print the run as JSON')
    .addHelpText('after', examples('gitroots unpin base'))
    .action(async (name: string, { target, json }: { target?: string; json?: boolean }, command: Command) => {
      const { withEngine } = await import('../engine.js');
      printRun(await withEngine(command, (engine) => engine.unpin(name, { trigger: 'cli', by: user, target })), {
        json,
      });
    });
}
