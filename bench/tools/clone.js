import { existsSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { timed } from '../support/measure.js';
import { quote, run } from '../support/shell.js';
import { verifyFolder } from '../support/verify.js';

/** A plain clone for each branch, updated in place. */
export const clone = {
  absent: (type) => (type === 'puppet' ? 'n/a' : undefined),
  open(root, workload) {
    const folder = (branch) => `${quote(root)}/${branch}`;
    const create = (branch) => `git clone -q --single-branch -b ${branch} ${quote(workload.url)} ${folder(branch)}`;
    const update = (branch) => `git -C ${folder(branch)} fetch -q && git -C ${folder(branch)} reset -q --hard @{u}`;
    const forAll = (command) => {
      const parallel = `xargs -n 1 -P ${availableParallelism()} sh -c ${quote(command('$0'))}`;
      return timed(() => run(`echo ${workload.branches().join(' ')} | ${parallel}`));
    };
    return {
      firstSync: () => forAll(create),
      deploy: ({ branch }) => timed(() => run((existsSync(join(root, branch)) ? update : create)(branch))),
      resync: () => forAll(update),
      verify: (branch, count) => verifyFolder(join(root, branch), workload, branch, count),
    };
  },
};
