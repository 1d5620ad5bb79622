import { Option, type Command } from 'commander';
import { typesWithSetup, type TargetType } from '../../targets/index.js';
import { print } from '../output.js';
import { configFile, examples } from '../program.js';

export function define(program: Command): void {
  program
    .command('init')
    .description('write a commented config and fresh secrets; nothing is overwritten')
    .addOption(new Option('--type <type>', 'the kind of master').choices(typesWithSetup).makeOptionMandatory())
    .requiredOption('--remote <url>', 'the git repository that holds its code')
    .addHelpText(
      'after',
      examples(
        'gitroots init --type salt --remote git@gitlab.example.com:salt/salt.git',
        'gitroots --config ./gitroots.yaml init --type puppet --remote https://git.example.com/puppet/control.git',
      ),
    )
    .action(async (options: { type: TargetType; remote: string }, command: Command) => {
      const { init } = await import('../../setup/init/init.js');
      const { nextSteps } = await import('../next-steps.js');
      print(nextSteps(await init({ ...options, file: configFile(command) })));
    });
}
