import { existsSync } from 'node:fs';
import type { SaltTarget } from '../../../config/sections/salt.js';
import { storePath } from '../../../store/index.js';
import { renderBackend } from '../backend.js';
import { guardsPillar, requireGuardIsRead } from '../modules.js';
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
        'and a mistyped pillarenv gives empty pillar. Replace it with "backend: true", which has none of these faults.',
    );
  } else if (target.config_file !== undefined && target.restart === undefined) {
    const what = target.backend ? "a change to gitroots' backend is not used" : 'a new branch is not served';
    yield warn(`"restart" is not set, so ${what} until you restart the master.`);
  }
  yield* checkPillarenv(target);
  // These throw what would keep a sync from writing config_file.
  if (target.backend) renderBackend('', target, '');
  else if (guardsPillar(target)) requireGuardIsRead(target);
  if (target.states.length > 0 && !target.backend && !canDropFileLists(cachedir)) {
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

function* checkPillarenv(target: SaltTarget): Iterable<Finding> {
  if (target.pillar.length === 0) return;
  if (target.config_file !== undefined && target.isolate && !target.backend && !target.pillar_targeting) {
    yield warn(
      '"isolate" sets pillarenv on the master. On early 3008 releases, pillar targeting (salt -I) then matches nothing, or old pillar. ' +
        'Set "pillar_targeting: true" or "backend: true".',
    );
  }
  if (target.slashes) {
    yield warn(
      'Salt 3008 cannot cache a pillarenv with a slash, so pillarenv=feature/x may fail with "Got a bad pillar". ' +
        'If you need pillar from such branches, remove "slashes" and write feature_x.',
    );
  }
}
