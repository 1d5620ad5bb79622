import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { startApply } from '../../dist/parts/stacks/apply.js';
import { buildImage } from '../../dist/parts/stacks/image/build.js';
import { makeSite } from './site.js';

/** A stack that runs a shell script. */
export const sh = (script, keys = {}) => ({ run: ['sh', '-c', script], ...keys });

/**
 * A site with stacks, whose remote's default branch holds `files`. `stacks` is a function of the site, whose `note`
 * and `gate` give lines of shell script.
 */
export function makeStackSite(t, stacks, { files = { README: '' }, type = 'plain' } = {}) {
  const site = makeSite(t, { type, target: { restart: undefined } });
  Object.assign(site, {
    /** Adds a line to `notes()`. */
    note: (text = '$GITROOTS_STACK') => `echo "${text}" >> ${site.path('notes')}`,
    notes: () => (existsSync(site.path('notes')) ? readFileSync(site.path('notes'), 'utf8').trim().split('\n') : []),
    /** Waits until `open(name)`. */
    gate: (name) => `until [ -e ${site.path(name)} ] || [ ! -d ${site.root} ]; do sleep 0.05; done`,
    open: (name) => writeFileSync(site.path(name), ''),

    /** What `gitroots apply` does, in this process. The result has the printed `lines` too. */
    async apply(selection, { signal = new AbortController().signal } = {}) {
      const lines = [];
      const { done } = startApply({
        config: (await site.engine()).config,
        selection: { stacks: [], groups: [], all: false, dryRun: false, ...selection },
        signal,
        buildImage,
        sync: (target) => site.sync({ target }),
        onResult() {},
        onLine: (id, line) => lines.push(`${id} ${line}`),
      });
      return { ...(await done), lines };
    },
  });
  site.remote.commit(type === 'puppet' ? 'production' : 'main', files);
  site.configure({}, { stacks: stacks(site) });
  return site;
}

/** An apply's stacks, in order, as `name/environment action`, with `:code` behind those that have one. */
export function outcomes({ stacks }) {
  return stacks.map(
    ({ name, environment, action, code }) => `${name}/${environment} ${action}${code ? `:${code}` : ''}`,
  );
}
