import { existsSync, writeFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { timed } from '../support/measure.js';
import { isInstalled, run } from '../support/shell.js';
import { verifyFolder } from '../support/verify.js';

/** A push deploys only its branch, and `--incremental` skips the modules whose pin has not changed. */
export const r10k = {
  absent: async () => ((await isInstalled('r10k')) ? undefined : 'missing'),
  open(root, workload) {
    const [file, basedir] = [join(root, 'r10k.yaml'), join(root, 'environments')];
    const sources = { control: { remote: workload.url, basedir } };
    const pool_size = Math.max(4, availableParallelism());
    writeFileSync(file, stringify({ cachedir: join(root, 'cache'), pool_size, sources }));
    const deploy = (...names) => {
      // In a new environment every module has to be deployed, changed or not.
      const incremental = existsSync(join(basedir, ...names)) ? ['--incremental'] : [];
      const modules = workload.type === 'puppet' ? ['--modules', ...incremental] : [];
      return timed(() => run(['r10k', 'deploy', 'environment', ...names, ...modules, '--config', file]));
    };
    return {
      firstSync: () => deploy(),
      deploy: ({ branch }) => deploy(branch),
      resync: () => deploy(),
      verify: (branch, count) => verifyFolder(join(basedir, branch), workload, branch, count),
    };
  },
};
