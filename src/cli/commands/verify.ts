import type { Command } from 'commander';
import { print } from '../output.js';
import { printRun } from '../print-run.js';
import { examples } from '../program.js';
import { user } from '../user.js';

export function define(program: Command): void {
  program
    .command('verify')
    .description('read every live file, link and generated config file, and report hand edits')
    .option('--repair', 'put back what was deployed, and keep the edited versions aside')
    .option('--target <name>', 'only this target')
    .option('--json', 'print the run as JSON')
    .addHelpText('after', examples('gitroots verify', 'gitroots verify --repair'))
    .action(
      async (
        { repair = false, target, json }: { repair?: boolean; target?: string; json?: boolean },
        command: Command,
      ) => {
        const { withEngine } = await import('../engine.js');
        const options = { trigger: 'cli', by: user, depth: 'content', repair, target } as const;
        const run = await withEngine(command, (engine) => engine.verify(options).done, { parts: repair });
        printRun(run, { json });
        if (run.ok && run.drift.length === 0 && !json) print('No drift.');
      },
    );
}
