import { spawnSync } from 'node:child_process';
import { chmodSync, chownSync, existsSync, lstatSync, realpathSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Config } from '../../config/schema.js';
import { trustLocalRemote } from '../../git/trust.js';
import { isProgram, nearest } from '../../system/access.js';
import { lookUp, serviceUser } from '../../system/accounts.js';
import { Failure, UsageError } from '../../system/errors.js';
import { makeFolder, type Owner } from '../../system/files.js';
import { loadSetup } from '../../targets/index.js';
import { filesIn } from '../doctor/secrets.js';
import { mustRun } from '../must-run.js';
import { reclaim } from './reclaim.js';

/**
 * As root: gives a user all that the config needs. The master's own files keep their owners, and get an ACL.
 * Only setup asks for `caches`: a cache that becomes writable changes Salt's config, and so restarts the master.
 */
export async function handOver(config: Config, name: string, { caches = false } = {}): Promise<void> {
  const [, , uid, gid, , home] = lookUp('passwd', name) ?? [];
  if (home === undefined)
    throw new UsageError('unknown_account', `This machine has no user "${name}". "gitroots setup" makes one.`);
  const user = { uid: Number(uid), gid: Number(gid) };
  if (process.getuid?.() !== 0) throw new UsageError('needs_root', 'Only root can hand files over. Run it with sudo.');
  for (const folder of [config.state_dir, ...(name === serviceUser ? [home] : [])])
    makeFolder(folder, { mode: 0o700, owner: user });
  await reclaim(config, user.uid);

  for (const target of Object.values(config.targets)) {
    for (const { remote } of target.sources) trustLocalRemote(remote, user, home);
    const file = 'config_file' in target ? target.config_file : undefined;
    const masters = [...(file ? [dirname(file)] : []), ...((caches && (await cachesOf(target))) || [])];
    if (isTrusted(target.dir, user)) makeFolder(target.dir, { owner: user });
    for (const folder of masters.filter((path) => isTrusted(path, user))) makeLikeParent(folder);
    for (const folder of [target.dir, ...masters]) await allow(user, folder, 'rwx');
    for (const path of (await loadSetup(target.type))?.takeover.reads?.(target) ?? []) await allow(user, path, 'r');
  }
  for (const { name: key, path } of [{ name: 'config', path: config.file }, ...filesIn(config)]) {
    if (!existsSync(path) || !isTrusted(path, user) || may(user, path, 'r')) continue;
    const isOurs = dirname(realpathSync(path)) === realpathSync(dirname(config.file));
    // ssh refuses a key of the caller's own that a group may read, so root could not use it any more.
    if (isOurs && key === 'ssh_key') chownSync(path, user.uid, user.gid);
    else if (isOurs) {
      chownSync(path, -1, user.gid);
      chmodSync(path, (statSync(path).mode & 0o777) | 0o040);
    }
    if (isOurs || key !== 'ssh_key') await allow(user, path, 'r');
  }
}

export async function cachesOf(target: Config['targets'][string]): Promise<string[]> {
  return (await loadSetup(target.type))?.takeover.caches?.(target) ?? [];
}

/** Lets the user pass through the folders above, too. */
async function allow(user: Owner, path: string, rights: string): Promise<void> {
  if (!existsSync(path) || !isTrusted(path, user) || may(user, path, rights)) return;
  for (const above of new Set([dirname(path), dirname(realpathSync(path))])) await allow(user, above, 'x');
  if (may(user, path, rights)) return;
  if (!isProgram('setfacl'))
    throw new Failure('program_missing', `Opening ${path} takes setfacl. Install the package acl.`);
  await mustRun('setfacl', '-m', `u:${user.uid}:${rights}`, '--', path);
}

function may({ uid, gid }: Owner, path: string, rights: string): boolean {
  const test = rights.replace(/./g, 'test -$& "$0" && ');
  return spawnSync('sh', ['-c', `${test}true`, path], { uid, gid, cwd: '/' }).status === 0;
}

/** Root does not follow a link that the user could have made: it might lead anywhere. */
function isTrusted(path: string, user: Owner): boolean {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  return path === '/' || (!(stats?.isSymbolicLink() && stats.uid === user.uid) && isTrusted(dirname(path), user));
}

/** A folder of the master's that the master has not made yet has to be the master's all the same. */
function makeLikeParent(folder: string): void {
  const { uid, gid } = statSync(nearest(folder));
  if (!existsSync(dirname(folder))) makeLikeParent(dirname(folder));
  makeFolder(folder, { owner: { uid, gid } });
}
