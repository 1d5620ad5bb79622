import { startForge } from '../../support/puppet-forge.js';
import { makeSite } from '../../support/site.js';

/** A Puppet site with a loopback Forge. `puppetfile(branch, ...lines)` commits one. */
export async function moduleSite(t, target = {}) {
  const forge = await startForge(t);
  const site = makeSite(t, { type: 'puppet', target: { ...target, forge: { url: forge.url, ...target.forge } } });
  const puppetfile = (branch, ...lines) => site.remote.commit(branch, { Puppetfile: lines.join('\n') });
  return { site, forge, puppetfile };
}
