import type { PuppetTarget } from '../../../config/sections/puppet.js';
import { ok, type Finding } from '../../finding.js';
import { runPuppetfile } from '../puppetfile/ruby.js';

/** Runs an empty Puppetfile. */
export async function* checkRuby(target: PuppetTarget): AsyncGenerator<Finding> {
  const environment = { name: 'production', branch: 'production' };
  await runPuppetfile({ bytes: Buffer.alloc(0), name: 'Puppetfile', tree: undefined, environment }, target);
  yield ok('Ruby can read Puppetfiles in a sandbox.');
}
