import type { Command } from 'commander';
import { examples, group } from '../program.js';

export function define(program: Command): void {
  group(program, 'import', "Turn another tool's config into a gitroots config")
    .command('r10k')
    .description("print a config that does what r10k.yaml, or g10k's config, does, and name what is not carried over")
    .argument('<file>', "r10k's or g10k's config file")
    .addHelpText('after', examples('gitroots import r10k /etc/puppetlabs/r10k/r10k.yaml > /etc/gitroots/gitroots.yaml'))
    .action(async (file: string) => {
      const { readTypedFile } = await import('../../system/text.js');
      const { printImport } = await import('../../targets/print-import.js');
      const { importR10k } = await import('../../targets/puppet/import/index.js');
      printImport(importR10k(readTypedFile(file), file));
    });
}
