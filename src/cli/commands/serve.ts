import type { Command } from 'commander';
import { trapSignals } from '../../daemon/signals.js';
import { configOf, examples } from '../program.js';

export function define(program: Command): void {
  program
    .command('serve')
    .description('run the daemon: webhooks, the schedule, the API and the status page')
    .addHelpText(
      'after',
      `${examples('gitroots serve', 'gitroots serve --config ./gitroots.yaml')}

It logs JSON lines to stderr. SIGHUP reloads the config, as does saving it; SIGTERM ends it cleanly.`,
    )
    .action(async (_: unknown, command: Command) => {
      const signals = trapSignals();
      const config = await configOf(command);
      const [{ becomeStateOwner }, { serve }] = await Promise.all([
        import('../identity.js'),
        import('../../daemon/serve.js'),
      ]);
      await becomeStateOwner(config);
      await serve(config, signals);
    });
}
