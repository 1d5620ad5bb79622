import type { PuppetTarget } from '../../config/sections/puppet.js';
import { findProgram } from '../../system/access.js';
import { interpreterOf } from '../../system/interpreter.js';

/** Puppet's own packages bring their own Ruby. */
const packagedRuby = '/opt/puppetlabs/puppet/bin/ruby';
const rubyName = /ruby[\d.]*$/;

/** The path of the interpreter that has Puppet, or `undefined` if there is none. It starts no program. */
export function findRuby({ ruby, puppet_command }: Pick<PuppetTarget, 'ruby' | 'puppet_command'> = {}) {
  if (ruby !== undefined) return findProgram(ruby);
  const [puppet = 'puppet'] = puppet_command ?? [];
  return interpreterOf(puppet, rubyName) ?? findProgram(packagedRuby);
}
