import type { Command } from 'commander';
import { examples, group } from '../program.js';

export function define(program: Command): void {
  group(program, 'import', "Turn another tool's config into a gitroots config")
    .command('salt')
    .description("print a config that serves what a Salt master's gitfs and git_pillar serve")
    .argument('<file>', "the master's main config file; its includes are read too")
    .addHelpText('after', examples('gitroots import salt /etc/salt/master > /etc/gitroots/gitroots.yaml'))
    .action(async (file: string) => {
      const { importSalt } = await import('../../targets/salt/import/index.js');
      const { printImport } = await import('../../targets/print-import.js');
      printImport(importSalt(file));
    });
}
