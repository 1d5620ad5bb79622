import { constants } from 'node:fs';
import { join } from 'node:path';
import { isSettings, readMasterConfig, type Settings } from '../import/master-config.js';
import type { SaltTarget } from '../../../config/sections/salt.js';
import { lookUp } from '../../../system/accounts.js';
import { may, real } from '../../../system/access.js';
import { fail, warn, type Finding } from '../../finding.js';
import { mainFileOf } from '../other-files.js';
import { checkRoots } from './roots.js';

/** The traps in the master's own config. `ours` lists the files that gitroots writes, for this target and others. */
export function* checkSaltMaster(target: SaltTarget, ours: readonly string[], root: string): Iterable<Finding> {
  const file = mainFile(target, root);
  if (!may(file, constants.R_OK)) {
    yield warn(`Cannot read ${file}, so the master's config is not checked. Run this on the master, as root.`);
    return;
  }
  const master = readMasterConfig(file);
  for (const { path, error } of master.files) {
    if (error === undefined) continue;
    yield may(path, constants.R_OK) ? fail(`${error} Salt only logs that, and goes on without the file.`) : warn(error);
  }
  yield* checkRoots(target, master, ours);
  yield* checkBackends(target, master.settings);
  yield* checkCaches(target, master.settings);
  yield* checkGroup(target.group, master.settings.user);
}

export function mainFile(target: SaltTarget, root: string): string {
  return mainFileOf(target) ?? join(process.env.SALT_CONFIG_DIR || join(root, 'etc/salt'), 'master');
}

function* checkBackends(target: SaltTarget, settings: Settings): Iterable<Finding> {
  const backends = [settings.fileserver_backend ?? 'roots']
    .flat()
    .flatMap((item) => (typeof item === 'string' ? item.split(/\s*,\s*/) : []));
  if (target.states.length > 0 && !target.backend && !backends.includes('roots')) {
    yield fail(
      `fileserver_backend is [${backends.join(', ')}], so Salt serves nothing of ${target.dir}. Add "roots" to it.`,
    );
  } else if (target.states.length > 0 && backends.some((name) => name === 'git' || name === 'gitfs')) {
    yield warn(
      'fileserver_backend still has gitfs, which can hide files or serve deleted ones. Take it out once gitroots is live.',
    );
  }
  if (target.pillar.length > 0 && [settings.ext_pillar].flat().some((item) => isSettings(item) && 'git' in item)) {
    yield warn(
      "ext_pillar still has git, whose values win over those from gitroots. Take it out once gitroots' pillar is live.",
    );
  }
}

function* checkCaches(target: SaltTarget, settings: Settings): Iterable<Finding> {
  const under = typeof settings.root_dir === 'string' ? settings.root_dir : '/';
  const named = typeof settings.cachedir === 'string' ? settings.cachedir : '/var/cache/salt/master';
  const cachedir = named.startsWith(under) ? named : join(under, named);
  if (!target.backend && real(cachedir) !== real(target.cachedir) && settings.fileserver_list_cache_time !== 0) {
    yield warn(
      `The master's cachedir is ${cachedir}, so new files may stay hidden for 20 seconds. Set "cachedir: ${cachedir}" in this target.`,
    );
  }
  if (settings.pillar_cache === true) {
    yield warn(
      'pillar_cache is on, so a pillar change waits for pillar_cache_ttl. Turn it off, or clear it in an "after" command.',
    );
  }
  const isSetForUs = target.backend || (target.config_file !== undefined && target.template === undefined);
  if (!isSetForUs && Number(settings.roots_update_interval ?? 60) <= 60) {
    yield warn(
      'Salt stats every file of every environment each minute. Set "roots_update_interval: 86400" on the master.',
    );
  }
}

function* checkGroup(group: string | undefined, user: unknown): Iterable<Finding> {
  if (group === undefined || typeof user !== 'string' || user === 'root') return;
  const [, , gid, members = ''] = lookUp('group', group) ?? [];
  const account = lookUp('passwd', user);
  if (gid === undefined || account === undefined || account[3] === gid || members.split(',').includes(user)) return;
  yield fail(
    `The master runs as ${user}, who is not in the group ${group} and cannot read the environments. Change "group".`,
  );
}
