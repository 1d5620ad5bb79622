import { resolve } from 'node:path';
import { Option, type Command } from 'commander';
import type { SetupOptions } from '../../setup/takeover/plan.js';
import { typesWithSetup } from '../../targets/index.js';
import { configFile, examples } from '../program.js';

export function define(program: Command): void {
  program
    .command('setup')
    .description('take over this master and start the service; it shows its plan and asks first')
    .addOption(new Option('--type <type>', 'the kind of master, if there are two or none').choices(typesWithSetup))
    .addOption(new Option('--remote <url>', 'the git repository, if nothing deploys here yet').conflicts('from'))
    .option('--from <file>', "r10k's, g10k's or the Salt master's config, if it is in an unusual place")
    .option('--states <folder...>', "Salt, with --remote: the repository's folders of states")
    .option('--pillar <folder...>', 'Salt, with --remote: its folders of pillar, or "" for none')
    .option('--listen <address>', 'where a new config listens for webhooks (default: 127.0.0.1:8421)')
    .option('--reports', 'make the master report each run of a node, for "gitroots nodes"')
    .option('--no-reports', 'do not offer that')
    .option('--dry-run', 'show the plan, and change nothing')
    .option('--yes', 'ask nothing')
    .addHelpText(
      'after',
      examples(
        'gitroots setup',
        'gitroots setup --remote git@gitlab.example.com:salt/salt.git --listen 0.0.0.0:8421',
        'gitroots setup --from /etc/g10k.yaml --dry-run',
      ),
    )
    .action(async (options: Omit<SetupOptions, 'file'>, command: Command) => {
      const { setup } = await import('../../setup/takeover/setup.js');
      const { terminal } = await import('../terminal.js');
      await setup({ ...options, file: resolve(configFile(command)) }, terminal(options));
    });
}
