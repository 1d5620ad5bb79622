import { existsSync, readdirSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { readPuppetConf } from './puppet-conf.js';

export interface PuppetLayout {
  readonly dir: string;
  readonly url: string;
  readonly cert: string;
  readonly key: string;
  readonly ca: string;
}

const upstream = { confdir: '/etc/puppetlabs/puppet', codedir: '/etc/puppetlabs/code', ssldir: '$confdir/ssl' };
const debian = { confdir: '/etc/puppet', codedir: '/etc/puppet/code', ssldir: '/var/lib/puppet/ssl' };

/** Where the puppetserver below `root` keeps its code and its own certificate; with none installed, upstream's places. */
export function puppetLayout(root: string): PuppetLayout {
  const marks = [
    ['/etc/puppetlabs/puppetserver', upstream],
    ['/etc/puppet/puppetserver', debian],
    [upstream.confdir, upstream],
    [debian.confdir, debian],
  ] as const;
  const defaults = marks.find(([path]) => existsSync(join(root, path)))?.[1] ?? upstream;
  const read = attempt(() => readPuppetConf(join(root, defaults.confdir, 'puppet.conf'), defaults));
  const setting = read ?? (() => undefined);
  const ssldir = setting('ssldir') ?? defaults.ssldir.replace('$confdir', defaults.confdir);
  const certname = setting('certname') ?? ownName(join(root, ssldir));
  return {
    dir: setting('environmentpath')?.split(':')[0] ?? join(setting('codedir') ?? defaults.codedir, 'environments'),
    url: `https://${certname}:${setting('serverport') ?? setting('masterport') ?? 8140}`,
    cert: join(ssldir, 'certs', `${certname}.pem`),
    key: join(ssldir, 'private_keys', `${certname}.pem`),
    ca: join(ssldir, 'certs', 'ca.pem'),
  };
}

/** Puppet's default is the full host name, which Node cannot tell; the certificate's file has it. */
function ownName(ssldir: string): string {
  const host = hostname().toLowerCase();
  const names = (attempt(() => readdirSync(join(ssldir, 'certs'))) ?? []).flatMap((file) =>
    file.endsWith('.pem') && file !== 'ca.pem' ? file.slice(0, -'.pem'.length) : [],
  );
  return names.find((name) => name === host || name.startsWith(`${host}.`)) ?? names[0] ?? host;
}

/** What is missing or closed to this user leaves the defaults, which doctor then checks. */
function attempt<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
