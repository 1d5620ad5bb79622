import type { Command } from 'commander';
import { print } from '../output.js';
import { printRun } from '../print-run.js';
import { configOf, examples } from '../program.js';
import { user } from '../user.js';

export function define(program: Command): void {
  program
    .command('rollback')
    .description('return an environment to its previous generation, and pin it there')
    .argument('<environment>')
    .option('--to <commit|generation>', 'go to this in place of the previous generation')
    .option('--target <name>', 'the target, if several have that environment')
    .option('--json', 'print the run as JSON')
    .addHelpText('after', examples('gitroots rollback base', 'gitroots rollback production --to 9fceb02'))
    .action(
      async (
        name: string,
        { json, ...options }: { to?: string; target?: string; json?: boolean },
        command: Command,
      ) => {
        // Read first: "previous" is relative to what is live now, and a push may land while the engine starts.
        const { findEnvironment } = await import('../../engine/find-environment.js');
        const { history } = findEnvironment(await configOf(command), name, options.target);
        const { withEngine } = await import('../engine.js');
        const run = await withEngine(command, (engine) =>
          engine.rollback(name, { trigger: 'cli', by: user, history, ...options }),
        );
        printRun(run, { json });
        const isPinned = run.environments.some(
          ({ action, live_at, code }) => action !== 'failed' && (live_at ?? code === 'pinned'),
        );
        if (isPinned && !json) print(`${name} is pinned until "gitroots unpin ${name}".`);
      },
    );
}
