import { resolve } from 'node:path';
import type { Command } from 'commander';
import { UsageError } from '../../system/errors.js';
import { print } from '../output.js';
import { configOf, examples } from '../program.js';

export function define(program: Command): void {
  program
    .command('static-catalogs')
    .description("write puppetserver's code-id and code-content commands, and print the settings that name them")
    .argument('<folder>', 'where to write the two scripts')
    .addHelpText(
      'after',
      examples('gitroots static-catalogs /usr/local/libexec > /etc/puppetlabs/puppetserver/conf.d/gitroots.conf'),
    )
    .action(async (folder: string, _options: object, command: Command) => {
      const { targets, file } = await configOf(command);
      const dirs = Object.values(targets).flatMap(({ type, dir }) => (type === 'puppet' ? [dir] : []));
      if (dirs.length === 0) throw new UsageError('no_puppet_target', `${file} has no target of type puppet. Add one.`);
      const { writeStaticCatalogCommands } = await import('../../targets/puppet/static-catalogs.js');
      print(writeStaticCatalogCommands(resolve(folder), dirs));
    });
}
