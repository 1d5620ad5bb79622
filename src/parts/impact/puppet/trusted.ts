import { z } from 'zod';
import type { PuppetTarget } from '../../../config/sections/puppet.js';
import { runOrFail } from '../../../system/command.js';
import { Failure } from '../../../system/errors.js';
import { findRuby } from '../../../targets/puppet/ruby.js';
import { builtInTemplate } from '../../../targets/template.js';
import { serverSettings } from './places.js';

export type Extensions = Record<string, string>;

export function requireRuby(target: PuppetTarget): string {
  const ruby = findRuby(target);
  if (ruby !== undefined) return ruby;
  throw new Failure('impact_unavailable', 'No Ruby that has Puppet was found. Name it in the target\'s "ruby".');
}

/** Gives a function that reads certificates' extensions, such as pp_role, with Puppet's own code. It reads each once. */
export function extensionReader(target: PuppetTarget) {
  const known = new Map<string, Extensions>([['', {}]]);
  return async (certificates: readonly string[], signal: AbortSignal): Promise<Extensions[]> => {
    const missing = certificates.filter((one) => !known.has(one));
    if (missing.length > 0) {
      const names = serverSettings(target)('trusted_oid_mapping_file') ?? '';
      const argv = [requireRuby(target), builtInTemplate('impact/puppet_trusted.rb'), names];
      const options = {
        input: JSON.stringify(missing),
        timeout: target.command_timeout,
        keep: 2 ** 28,
        cwd: '/',
        signal,
      };
      const { stdout } = await runOrFail('impact_unavailable', argv, options);
      const all = z.array(z.record(z.string(), z.coerce.string())).parse(JSON.parse(stdout));
      missing.forEach((one, at) => known.set(one, all[at] ?? {}));
    }
    return certificates.map((one) => known.get(one) ?? {});
  };
}

/** `$trusted`, as puppetserver makes it for an agent. */
export function trustedFacts(certname: string, extensions: Extensions = {}) {
  const [, hostname, domain = null] = /^([^.]*)(?:\.(.*))?$/s.exec(certname) ?? [];
  return { authenticated: 'remote', certname, extensions, hostname, domain, external: {} };
}
