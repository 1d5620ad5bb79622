import { join } from 'node:path';
import { makeSalt } from '../../test/masters/support/salt.js';
import { timed } from '../support/measure.js';
import { saltAbsent, saltPath, startSaltDriver } from '../support/salt-driver.js';
import { defaultBranch } from '../support/workload.js';

/** The master's settings. Looking at branches alone is the documented way to spare gitfs some work. */
export const gitfsSettings = ({ url }) => ({
  fileserver_backend: ['gitfs'],
  gitfs_provider: 'pygit2',
  gitfs_remotes: [url],
  gitfs_base: defaultBranch,
  gitfs_root: 'states',
  gitfs_ref_types: ['branch'],
  gitfs_refspecs: ['+refs/heads/*:refs/remotes/origin/*'],
});

/** Salt's own file server in a process that is already running, as it is in a master. It writes a file when asked for it. */
export const gitfs = {
  absent: (type) => (type === 'puppet' ? 'n/a' : saltAbsent()),
  async open(root, workload) {
    const salt = await makeSalt(root, { master: gitfsSettings(workload) });
    const driver = await startSaltDriver(join(salt.configDir, 'master'));
    const update = () => timed(() => driver.ask('update'));
    return {
      firstSync: update,
      deploy: async ({ branch, path }) =>
        (await update()) + (await timed(() => driver.ask('read', ...saltPath(branch, path)))),
      resync: update,
      async verify(branch, count) {
        for (const [path, content] of workload.expected(branch, Math.min(count, 10))) {
          if ((await driver.ask('read', ...saltPath(branch, path))) !== String(content))
            throw new Error(`gitfs does not serve the ${path} of ${branch}.`);
        }
      },
      close: () => Promise.all([driver.close(), salt.stop()]),
    };
  },
};
