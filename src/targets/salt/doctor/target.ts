import { existsSync } from 'node:fs';
import type { SaltTarget } from '../../../config/sections/salt.js';
import { storePath } from '../../../store/index.js';
import { canDropFileLists } from '../file-lists.js';
import { isInside, isWorldSearchable, nearest, real, whoami } from '../../../system/access.js';
import { warn, type Finding } from '../../finding.js';

/** The traps in a Salt target's own keys. */
export function* checkSaltTarget(target: SaltTarget): Iterable<Finding> {
  const { dir, cachedir } = target;
  if (isInside(dir, '/srv/salt')) {
    yield warn(
      `${dir} is in Salt's default root. If the master ever starts without its roots, any minion can download every branch's pillar. ` +
        'Use a "dir" such as /srv/gitroots/salt.',
    );
  }
  const isClosed = target.group !== undefined || !isWorldSearchable(real(nearest(storePath(dir))));
  if (target.pillar.length > 0 && !isClosed) {
    yield warn(`Every local user can read the pillar in ${dir}. Set "group" to the master's group.`);
  }
  if (target.wildcard) {
    yield warn(
      `With "wildcard", a minion that asks for saltenv=../x reads outside ${dir}, fileserver.envs lists nothing useful, ` +
        'and a mistyped pillarenv gives empty pillar. Turn it off unless you trust every minion.',
    );
  } else if (target.config_file !== undefined && target.restart === undefined) {
    yield warn('"restart" is not set, so a new branch is not served until you restart the master.');
  }
  if (target.states.length > 0 && !canDropFileLists(cachedir)) {
    const cause = existsSync(cachedir)
      ? `${whoami()} cannot write to the cachedir ${cachedir}`
      : `The cachedir ${cachedir} does not exist`;
    const effect =
      target.config_file !== undefined && target.template === undefined
        ? "gitroots turns Salt's file-list cache off, which slows a master with large trees"
        : 'new files stay hidden for up to 20 seconds, unless the master has "fileserver_list_cache_time: 0"';
    yield warn(`${cause}, so ${effect}.`);
  }
}
