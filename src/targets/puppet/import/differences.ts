import { isWithin } from '../../../plan/paths.js';
import type { R10kFile } from './file.js';
import type { Notes } from './notes.js';
import type { ImportedSource } from './sources.js';

/** Tells of what will differ although no key of the file says so. */
export function noteDifferences({ deploy, git }: R10kFile, sources: readonly ImportedSource[], notes: Notes): void {
  for (const { dir, source } of sources) {
    const outer = sources.find((other) => other.dir !== dir && isWithin(dir, other.dir));
    if (outer === undefined) continue;
    notes.add(
      `sources.${source.name}.basedir`,
      `it is inside the basedir of ${outer.source.name}, and THIS CONFIG IS REFUSED while one dir is inside another; ` +
        'move one of them, and change the Puppet or Hiera setting that names it',
    );
  }
  if (deploy.exclude_spec === undefined) {
    const advice = 'r10k 4 and later leave them out, so if you come from those, add "exclude_spec: true"';
    notes.add('deploy.exclude_spec', `modules keep their spec folders, as with r10k 3; ${advice}`);
  }
  if (git.default_ref === undefined) {
    const advice = 'r10k 3 took master, so to keep that, add "default_ref: master"';
    notes.add('git.default_ref', `a git module with no ref follows its remote's default branch; ${advice}`);
  }
  notes.add(
    'Puppetfile',
    "modules that are :latest or follow a branch will move on the daemon's schedule, with no push to the control " +
      'repository; pin those that must not. If the file uses Ruby such as def, ENV or loops, add "puppetfile_ruby: true"',
  );
}
