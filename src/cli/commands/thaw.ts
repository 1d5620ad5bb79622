import type { Command } from 'commander';
import { print } from '../output.js';
import { subjectOf } from '../../engine/freezes/status.js';
import { printRun } from '../print-run.js';
import { examples } from '../program.js';
import { user } from '../user.js';

export function define(program: Command): void {
  program
    .command('thaw')
    .description('end a freeze, and deploy what has waited')
    .argument('[environment...]', 'these environments, also out of a freeze of all (default: every freeze)')
    .option('--target <name>', 'only this target')
    .option('--json', 'print the run as JSON')
    .addHelpText('after', examples('gitroots thaw production', 'gitroots thaw'))
    .action(async (environments: string[], { target, json }: { target?: string; json?: boolean }, command: Command) => {
      const { withEngine } = await import('../engine.js');
      const run = await withEngine(command, (engine) =>
        engine.thaw({ trigger: 'cli', by: user, environments, target }),
      );
      for (const one of json ? [] : run.thawed) print(`${subjectOf(one)} is thawed (${one.owner}: ${one.reason}).`);
      printRun(run, { json });
    });
}
