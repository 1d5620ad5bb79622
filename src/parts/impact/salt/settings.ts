import type { SaltTarget } from '../../../config/sections/salt.js';
import { Failure, messageOf } from '../../../system/errors.js';
import { mainFile } from '../../../targets/salt/doctor/master.js';
import { readMasterConfig, type Settings } from '../../../targets/salt/import/master-config.js';

/** A file that is left out would leave out its ext_pillars, so every one has to be read. */
export function masterSettings(target: SaltTarget): Settings {
  try {
    const { files, settings } = readMasterConfig(target.impact?.master_config ?? mainFile(target, '/'));
    const { error } = files.find((file) => file.error !== undefined) ?? {};
    if (error !== undefined) throw new Error(error);
    return settings;
  } catch (error) {
    const advice =
      'Name it in the target\'s "impact.master_config". "sudo gitroots hand-over" then opens it to gitroots.';
    throw new Failure(
      'master_config_unreadable',
      `Compiling needs the master's config: ${messageOf(error)}\n${advice}`,
    );
  }
}
