import { constants, existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { readPuppetConf, type PuppetSettings } from '../puppet-conf.js';
import type { PuppetTarget } from '../../../config/sections/puppet.js';
import { listFolder, readText } from '../../../system/files.js';
import { faultInEnvironmentConf } from '../environment-conf-fault.js';
import { may, real } from '../../../system/access.js';
import { fail, ok, warn, type Finding } from '../../finding.js';

/** The traps in puppet.conf. */
export function* checkPuppetConf(target: PuppetTarget, root: string): Iterable<Finding> {
  const [file, codedir] = findPuppetConf(target.dir, root) ?? [];
  if (file === undefined || codedir === undefined || !may(file, constants.R_OK)) {
    yield warn(`No puppet.conf could be read, so make sure yourself that environmentpath holds ${target.dir}.`);
    yield* checkNotify(target, undefined);
    return;
  }
  const setting = readPuppetConf(file, { codedir, environmentpath: '$codedir/environments', environment_timeout: '0' });
  yield* checkEnvironmentPath(target.dir, file, setting);
  if (setting('versioned_environment_dirs') !== 'true') {
    yield warn(
      `A compile that runs across a switch can mix two commits. Set "versioned_environment_dirs = true" in ${file}.`,
    );
  }
  yield* checkNotify(target, setting('environment_timeout'));
}

/** With its default codedir. One that lies beside `dir`, as in upstream's layout or in Debian's, comes first. */
export function findPuppetConf(dir: string, root: string): readonly [string, string] | undefined {
  const bases = [join(dir, '../..'), join(root, 'etc/puppetlabs'), join(root, 'etc/puppet')];
  return bases
    .flatMap((base) =>
      ['puppet/puppet.conf', 'puppet.conf'].map((name) => [join(base, name), join(base, 'code')] as const),
    )
    .find(([file]) => existsSync(file));
}

function* checkEnvironmentPath(dir: string, file: string, setting: PuppetSettings): Iterable<Finding> {
  const paths = (setting('environmentpath') ?? '').split(':');
  const at = paths.findIndex((path) => real(path) === real(dir));
  if (at < 0) {
    yield fail(
      `Puppet reads environments from ${paths.join(':')}, not from ${dir}. Change "dir", or environmentpath in ${file}.`,
    );
    return;
  }
  yield ok(`${dir} is in the environmentpath of ${file}.`);
  for (const earlier of paths.slice(0, at)) {
    const hidden = listFolder(earlier).filter(
      (name) => !name.startsWith('.') && (name === 'production' || existsSync(join(dir, name))),
    );
    if (hidden.length > 0)
      yield fail(`${earlier} comes first in environmentpath, and hides ${hidden.join(', ')}. Move those away.`);
  }
}

function* checkNotify({ flush, restart }: PuppetTarget, timeout: string | undefined): Iterable<Finding> {
  if (flush !== undefined) return;
  const caches = timeout === undefined || !/^0[a-z]?$/.test(timeout);
  if (restart !== undefined) {
    const way = caches
      ? 'Set "flush", which takes under a second'
      : 'With environment_timeout = 0 it caches nothing: remove "restart"';
    yield warn(`Every push restarts puppetserver, which Puppet does not need. ${way}.`);
  } else if (caches) {
    const advice = 'so it may serve old manifests with new templates and data. Set "flush".';
    yield timeout === undefined
      ? warn(`Unless environment_timeout is 0, puppetserver caches environments, ${advice}`)
      : fail(`environment_timeout is ${timeout} and nothing tells puppetserver of a change, ${advice}`);
  }
}

/** gitroots checks the environment.conf of each branch, but not of the folders that others put there. */
export function* checkEnvironmentConfs(dir: string): Iterable<Finding> {
  for (const name of listFolder(dir)) {
    const file = join(dir, name, 'environment.conf');
    if (!may(file, constants.R_OK) || !statSync(file).isFile()) continue;
    const fault = faultInEnvironmentConf(readText(file) ?? '');
    if (fault !== undefined) yield warn(`${file} breaks Puppet's list of environments: ${fault}`);
  }
}
