import { constants } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { isProgram, may } from '../../system/access.js';
import { readMasterConfig } from './import/master-config.js';
import { textOf } from './import/options.js';

/** A `health` command for the master with this main config file. There is none for Salt's other transports. */
export function healthCommand(mainFile: string): string[] | undefined {
  const settings = may(mainFile, constants.R_OK) ? readMasterConfig(mainFile).settings : {};
  if ((settings.transport ?? 'zeromq') !== 'zeromq') return undefined;
  const address = textOf(settings.interface) ?? '0.0.0.0';
  const local = address === '0.0.0.0' ? '127.0.0.1' : address === '::' ? '::1' : address;
  const here = [process.execPath, fileURLToPath(new URL('../../../bin/gitroots.js', import.meta.url))];
  return [...(isProgram('gitroots') ? ['gitroots'] : here), 'ping-salt', local, textOf(settings.ret_port) ?? '4506'];
}
