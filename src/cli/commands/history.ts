import type { Command } from 'commander';
import { describeMove, movedLayers } from '../../plan/moved.js';
import { print, printJson, table } from '../output.js';
import { configOf, examples } from '../program.js';

export function define(program: Command): void {
  program
    .command('history')
    .description('list what was live in an environment, newest first')
    .argument('<environment>')
    .option('--target <name>', 'the target, if several have that environment')
    .option('--json', 'print JSON, with every layer')
    .addHelpText('after', examples('gitroots history base', 'gitroots history production --target puppet --json'))
    .action(async (name: string, { target, json }: { target?: string; json?: boolean }, command: Command) => {
      const [config, { findEnvironment }] = await Promise.all([
        configOf(command),
        import('../../engine/find-environment.js'),
      ]);
      const { history } = findEnvironment(config, name, target);
      if (json) return printJson(history);
      const rows = history.map((one) => [
        one.at.replace(/\.\d+Z$/, 'Z'),
        one.action,
        one.trigger,
        one.actor ?? '-',
        one.generation,
        one.commit.slice(0, 12),
        one.subject,
      ]);
      // The row itself shows the first source's commit.
      const moves = history.map(({ action, commit, layers, moved }, at) => {
        const all = action === 'updated' ? (moved ?? movedLayers(history[at + 1]?.layers ?? layers, layers)) : [];
        return all.filter(({ to }) => to !== commit).map(describeMove);
      });
      print(
        table([['TIME', 'ACTION', 'TRIGGER', 'ACTOR', 'GENERATION', 'COMMIT', 'SUBJECT'], ...rows], [[], ...moves]),
      );
    });
}
