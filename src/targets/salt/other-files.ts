import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { SaltTarget } from '../../config/sections/salt.js';
import { real } from '../../system/access.js';
import { Failure, messageOf } from '../../system/errors.js';
import { readMasterConfig, type MasterFile } from './import/master-config.js';

/** The master's main config file, if `config_file` is in its master.d. */
export function mainFileOf({ config_file: file }: SaltTarget): string | undefined {
  return file !== undefined && basename(dirname(file)) === 'master.d' ? join(file, '../../master') : undefined;
}

/** The master's config files other than `config_file`, the main one first. None if there is no main file. */
export function readOtherFiles(config: SaltTarget): readonly MasterFile[] {
  const main = mainFileOf(config);
  if (main === undefined || !existsSync(main)) return [];
  try {
    const { files } = readMasterConfig(main);
    if (files[0]?.error !== undefined) throw new Error(files[0].error);
    return files.filter(({ path }) => real(path) !== real(config.config_file ?? ''));
  } catch (error) {
    const need = `gitroots needs the settings in ${main} to write ${config.config_file}, which stays as it is.`;
    throw new Failure('master_config_unreadable', `${messageOf(error)} ${need}`, { cause: error });
  }
}
