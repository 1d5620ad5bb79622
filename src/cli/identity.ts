import { existsSync, statSync } from 'node:fs';
import type { Config } from '../config/schema.js';
import { UsageError, messageOf } from '../system/errors.js';
import { storePath } from '../store/index.js';
import { ifExists, makeFolder } from '../system/files.js';

/**
 * Root becomes the owner of `state_dir`, so that `sudo gitroots rollback` leaves nothing that the daemon cannot write.
 * Any other user is refused.
 */
export async function becomeStateOwner(config: Config, { readOnly = false } = {}): Promise<void> {
  const { state_dir, targets } = config;
  if (process.getuid?.() === 0 && !existsSync(state_dir)) {
    // It has been lost, but the environments still say whose it was.
    const locks = Object.values(targets).map(({ dir, owner }) =>
      owner === undefined ? ifExists(() => statSync(storePath(dir, 'lock'))) : undefined,
    );
    const owner = locks.find((lock) => lock !== undefined && lock.uid !== 0);
    if (owner) makeFolder(state_dir, { mode: 0o700, owner });
  }
  const uid = ifExists(() => statSync(state_dir))?.uid;
  if (process.getuid?.() === 0 && uid && !readOnly) {
    // Root may have synced before the folder was given away.
    const { reclaim } = await import('../setup/service/reclaim.js');
    await reclaim(config, uid);
  }
  await becomeOwnerOf(state_dir);
}

export async function becomeOwnerOf(state_dir: string): Promise<void> {
  const owner = ifExists(() => statSync(state_dir));
  const me = process.getuid?.();
  if (owner === undefined || owner.uid === me) return;
  const { lookUp } = await import('../system/accounts.js');
  const [name, , , gid = String(owner.gid), , home = state_dir] = lookUp('passwd', String(owner.uid)) ?? [];
  if (me !== 0) {
    throw new UsageError(
      'wrong_user',
      `${state_dir} belongs to ${name ?? `user ${owner.uid}`}. Run gitroots as that user, or with sudo.`,
    );
  }
  const system = process as typeof process & { initgroups(user: string, group: number): void };
  try {
    if (name === undefined) process.setgroups?.([]);
    else system.initgroups(name, Number(gid));
    process.setgid?.(Number(gid));
    process.setuid?.(owner.uid);
  } catch (error) {
    // Some builds of Node 20 forbid it.
    const advice = `Run it with "sudo -u ${name ?? `'#${owner.uid}'`}".`;
    throw new UsageError(
      'wrong_user',
      `gitroots cannot become the owner of ${state_dir}: ${messageOf(error)} ${advice}`,
    );
  }
  // Git and ssh find their config and keys by these.
  Object.assign(process.env, { HOME: home, USER: name ?? '', LOGNAME: name ?? '' });
  for (const variable of ['XDG_CONFIG_HOME', 'SUDO_UID']) delete process.env[variable];
  process.chdir('/');
}
