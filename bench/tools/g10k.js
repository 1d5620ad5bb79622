import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { timed } from '../support/measure.js';
import { isInstalled, run } from '../support/shell.js';
import { verifyFolder } from '../support/verify.js';

/** g10k works in parallel by default. A push deploys only its branch. */
export const g10k = {
  absent: async () => ((await isInstalled('g10k')) ? undefined : 'missing'),
  open(root, workload) {
    const [file, basedir] = [join(root, 'g10k.yaml'), join(root, 'environments')];
    const sources = { control: { remote: workload.url, basedir } };
    writeFileSync(file, stringify({ cachedir: join(root, 'cache'), sources }));
    const deploy = (...args) => timed(() => run(['g10k', '-quiet', '-config', file, ...args]));
    return {
      firstSync: () => deploy(),
      deploy: ({ branch }) => deploy('-branch', branch),
      resync: () => deploy(),
      verify: (branch, count) => verifyFolder(join(basedir, branch), workload, branch, count),
    };
  },
};
