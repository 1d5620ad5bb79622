import { spawnSync } from 'node:child_process';
import { existsSync, realpathSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { isLocal } from '../plan/address.js';
import type { Owner } from '../system/files.js';

/** As root: lets a user's git read a remote on this machine that somebody else owns. If that fails, a fetch says why. */
export function trustLocalRemote(remote: string, { uid, gid }: Owner, home: string): void {
  const path = /^file:\/\/\//i.test(remote) ? fileURLToPath(remote) : remote;
  if (!isLocal(remote) || !existsSync(path) || statSync(path).uid === uid) return;
  const gitDir = realpathSync(existsSync(join(path, '.git')) ? join(path, '.git') : path);
  const args = ['config', '--global', '--replace-all', '--fixed-value', 'safe.directory', gitDir, gitDir];
  spawnSync('git', args, { uid, gid, cwd: '/', env: { PATH: process.env.PATH, HOME: home } });
}
