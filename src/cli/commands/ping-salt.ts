import type { Command } from 'commander';
import { UsageError } from '../../system/errors.js';
import { pingMaster } from '../../targets/salt/ping.js';
import { print } from '../output.js';
import { examples } from '../program.js';

export function define(program: Command): void {
  program
    .command('ping-salt')
    .description('exit 0 if a Salt master answers; it needs no rights and no config, so it suits "health"')
    .argument('<address>', "the master's interface")
    .argument('<port>', "the master's ret_port")
    .addHelpText('after', examples('gitroots ping-salt 127.0.0.1 4506'))
    .action(async (address: string, port: string) => {
      if (!/^[1-9]\d*$/.test(port) || Number(port) > 65_535)
        throw new UsageError('port_invalid', `"${port}" is not a port. Give the master's ret_port, such as 4506.`);
      await pingMaster(address, Number(port), 10);
      print('The master answers.');
    });
}
