import type { Command } from 'commander';
import { configOf, examples } from '../program.js';

export function define(program: Command): void {
  program
    .command('hand-over')
    .description(
      'as root: give a user the folders, secrets and facts that the config needs; the unit runs it at each start',
    )
    .argument('[user]', 'the user that the daemon runs as', 'gitroots')
    .addHelpText('after', examples('gitroots hand-over'))
    .action(async (user: string, _options: object, command: Command) => {
      const { usesImpact } = await import('../../config/sections/impact.js');
      const { handOver } = await import('../../setup/service/hand-over.js');
      const config = await configOf(command);
      await handOver(config, user);
      const compiled = Object.entries(config.targets).flatMap(([name, target]) => (usesImpact(target) ? name : []));
      if (compiled.length > 0) await (await import('../copy-facts.js')).becomeOwnerWithFacts(config, compiled);
    });
}
