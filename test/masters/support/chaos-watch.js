import { readlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { readTree } from '../../support/scratch.js';
import { isWhole } from './kill-rounds.js';

/**
 * Watches one environment whose versions only grow, and calls `fault` with each thing that must never happen to it.
 * The test tells it what was asked for, through `deleted` and `pin`.
 */
export function watchEnvironment(site, name, { fault, note }) {
  const link = join(site.dir, name);
  let lowest = 0;
  const watch = {
    /** The version that was last seen, or undefined while it is not there. */
    live: undefined,
    /** The branch's version at each of its deletions. */
    deleted: [],
    /** `none`; `asked`, when a rollback may still happen; `held`, once it has; `lifting`, when an unpin may happen. */
    pin: 'none',

    look() {
      const target = targetOf(link);
      const tree = target && treeOf(resolve(site.dir, target));
      // Clean-up may take a generation apart as soon as it has been replaced.
      if (targetOf(link) !== target) return watch.look();
      if (target && !isWhole(tree)) return fault(`${name} is torn: ${JSON.stringify(tree)}`);
      const version = target && Number(tree['states/top.sls']);
      if (version !== watch.live) changed(version);
    },
  };

  function changed(version) {
    const change = `${name} went from ${watch.live ?? 'nothing'} to ${version ?? 'nothing'}`;
    note(change);
    if (watch.pin === 'held') fault(`${change} while it was pinned`);
    if (version === undefined) {
      const deleted = watch.deleted.find((last) => last >= watch.live);
      if (deleted === undefined) fault(`${change}, but its branch was not deleted`);
      else lowest = deleted + 1;
    } else {
      if (version < lowest && watch.pin !== 'asked') fault(`${change}, which is a step back that nobody asked for`);
      lowest = version;
    }
    watch.live = version;
  }
  return watch;
}

function targetOf(link) {
  try {
    return readlinkSync(link);
  } catch (error) {
    if (error.code === 'ENOENT') return undefined;
    throw error;
  }
}

function treeOf(folder) {
  try {
    return readTree(folder);
  } catch (error) {
    return { unreadable: error.message };
  }
}
