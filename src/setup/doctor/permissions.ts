import { constants, existsSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { TargetConfig } from '../../config/schema.js';
import { checkFormat, storePath } from '../../store/index.js';
import { resolveOwner } from '../../system/accounts.js';
import { may, nearest, whoami } from '../../system/access.js';
import { fail, some, warn, type Finding } from '../../targets/finding.js';
import { leftByRoot } from '../service/reclaim.js';

export function* checkStateDir(stateDir: string): Iterable<Finding> {
  yield* checkWritable('state_dir', stateDir);
  if (!may(stateDir, constants.R_OK | constants.X_OK)) return;
  yield* checkLeftByRoot('state_dir', stateDir);
  if (may(join(stateDir, 'format'), constants.R_OK)) checkFormat(stateDir);
  if ((statSync(stateDir).mode & constants.S_IROTH) !== 0) {
    yield warn(`state_dir: ${stateDir} is open to other users, and holds every branch. Run "chmod 700 ${stateDir}".`);
  }
}

export function* checkTargetPermissions(name: string, target: TargetConfig): Iterable<Finding> {
  const store = storePath(target.dir);
  yield* checkWritable('dir', target.dir);
  if (existsSync(store)) yield* checkWritable('dir', store);
  if (may(store, constants.R_OK | constants.X_OK)) yield* checkLeftByRoot('dir', store);
  // The file is replaced by a rename, which needs its folder.
  if ('config_file' in target && target.config_file !== undefined)
    yield* checkWritable('config_file', dirname(target.config_file));

  const { uid = -1, gid = -1 } = resolveOwner(`targets.${name}`, target) ?? {};
  if (process.getuid?.() !== 0) {
    if (uid !== -1 && uid !== process.getuid?.())
      yield fail(`owner: only root can give files to ${target.owner}. Run gitroots as that user.`);
    if (gid !== -1 && !process.getgroups?.().includes(gid))
      yield fail(`group: ${whoami()} is not in the group ${target.group}. Add it there.`);
  }
  if (may(store, constants.X_OK)) checkFormat(store);
}

function* checkLeftByRoot(key: string, folder: string): Iterable<Finding> {
  const left = leftByRoot(folder).filter((path) => !may(path, constants.W_OK));
  if (left.length > 0)
    yield fail(`${key}: a run as root left ${some(left)}. Run "gitroots hand-over ${whoami()}" as root.`);
}

/** A folder that does not exist yet has to be creatable. */
function* checkWritable(key: string, folder: string): Iterable<Finding> {
  const existing = nearest(folder);
  if (!statSync(existing).isDirectory()) yield fail(`${key}: ${existing} is not a folder. Move it away.`);
  else if (!may(existing, constants.W_OK | constants.X_OK)) {
    const action = existing === folder ? 'write to' : 'create';
    yield fail(`${key}: ${whoami()} cannot ${action} ${folder}. Give that folder to the user that gitroots runs as.`);
  }
}
