import { statSync } from 'node:fs';
import { join } from 'node:path';
import type { PuppetTarget } from '../../../config/sections/puppet.js';
import { Failure, errorCode } from '../../../system/errors.js';
import { findPuppetConf } from '../../../targets/puppet/doctor/confs.js';
import { readPuppetConf, type PuppetSettings } from '../../../targets/puppet/puppet-conf.js';

/** puppetserver's settings, with the defaults of its packages. */
export function serverSettings(target: PuppetTarget): PuppetSettings {
  const [found, codedir] = findPuppetConf(target.dir, '/') ?? [];
  const file = target.impact?.master_config ?? found;
  if (file === undefined) {
    const message = 'Compiling needs puppet.conf, and none was found. Name it in the target\'s "impact.master_config".';
    throw new Failure('master_config_unreadable', message);
  }
  const isDebian = file.startsWith('/etc/puppet/');
  const base = isDebian ? '/etc/puppet' : '/etc/puppetlabs';
  const newCa = `${base}/puppetserver/ca`;
  return readPuppetConf(file, {
    codedir: file === found && codedir ? codedir : join(base, 'code'),
    vardir: isDebian ? '/var/lib/puppetserver' : '/opt/puppetlabs/server/data/puppetserver',
    ssldir: isDebian ? '/var/lib/puppet/ssl' : '$confdir/ssl',
    cadir: isMissing(newCa) ? '$ssldir/ca' : newCa,
    signeddir: '$cadir/signed',
    server_datadir: '$vardir/server_data',
    trusted_oid_mapping_file: '$confdir/custom_trusted_oid_mapping.yaml',
    hiera_config: '$confdir/hiera.yaml',
    basemodulepath: `$codedir/modules:${isDebian ? '/usr/share/puppet/modules' : '/opt/puppetlabs/puppet/modules'}`,
  });
}

/** A folder that is closed to this user may well be there. */
function isMissing(path: string): boolean {
  try {
    return !statSync(path);
  } catch (error) {
    return errorCode(error) === 'ENOENT';
  }
}
