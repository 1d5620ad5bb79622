import { join } from 'node:path';
import { git } from '../../test/support/remote.js';
import { timed } from '../support/measure.js';
import { run } from '../support/shell.js';

/** The floor: what git alone needs to bring a change into a full mirror, or to see that there is none. */
export const fetch = {
  absent: () => undefined,
  open(root, { url, remote }) {
    const mirror = join(root, 'mirror.git');
    const ref = (branch) => `refs/heads/${branch}`;
    return {
      firstSync: () => timed(() => run(['git', 'clone', '--quiet', '--mirror', url, mirror])),
      deploy: ({ branch }) =>
        timed(() => run(['git', '-C', mirror, 'fetch', '--quiet', 'origin', `+${ref(branch)}:${ref(branch)}`])),
      resync: () => timed(() => run(['git', 'ls-remote', url])),
      verify(branch) {
        if (git(mirror, ['rev-parse', ref(branch)]) !== remote.git('rev-parse', ref(branch)))
          throw new Error(`${mirror} is behind on ${branch}.`);
      },
    };
  },
};
