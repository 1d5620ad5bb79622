import type { Command } from 'commander';
import { configOf, examples } from '../program.js';

export function define(program: Command): void {
  program
    .command('hand-over')
    .description('as root: give a user the folders and secrets that the config names; the unit runs it at each start')
    .argument('[user]', 'the user that the daemon runs as', 'gitroots')
    .addHelpText('after', examples('gitroots hand-over'))
    .action(async (user: string, _options: object, command: Command) => {
      const { handOver } = await import('../../setup/service/hand-over.js');
      await handOver(await configOf(command), user);
    });
}
