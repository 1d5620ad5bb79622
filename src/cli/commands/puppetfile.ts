import { readFileSync } from 'node:fs';
import type { Command } from 'commander';
import { UsageError, messageOf } from '../../system/errors.js';
import { redact } from '../../system/secrets.js';
import { print, printError, printJson, table } from '../output.js';
import { examples } from '../program.js';

export function define(program: Command): void {
  program
    .command('puppetfile')
    .description('check a Puppetfile and list its modules; needs no config and no network')
    .argument('<file>', 'the Puppetfile')
    .option('--json', 'print the modules as JSON')
    .addHelpText('after', examples('gitroots puppetfile Puppetfile', 'gitroots puppetfile Puppetfile --json'))
    .action(async (file: string, options: { json?: boolean }) => {
      const { parsePuppetfile } = await import('../../targets/puppet/puppetfile/index.js');
      const { columns, describe, row } = await import('../../targets/puppet/puppetfile/describe.js');
      const { modules, warnings } = parsePuppetfile(read(file), file);
      for (const warning of warnings) printError(`warning: ${warning}`);
      if (options.json) printJson({ modules: modules.map(describe) });
      else
        print(
          modules.length === 0
            ? `${file} names no modules.`
            : table([columns, ...modules.map((module) => row(module).map(redact))]),
        );
    });
}

function read(file: string): Buffer {
  try {
    return readFileSync(file);
  } catch (error) {
    throw new UsageError('file_unreadable', `Cannot read ${file} (${messageOf(error)}). Check the path.`);
  }
}
