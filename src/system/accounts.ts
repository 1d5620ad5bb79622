import { spawnSync } from 'node:child_process';
import { UsageError } from './errors.js';
import type { Owner } from './files.js';

/** Whom the shipped unit runs as. */
export const serviceUser = 'gitroots';

/** The fields of a user's or group's entry, from whichever source the system uses. */
export function lookUp(database: 'passwd' | 'group', key: string): string[] | undefined {
  const { status, stdout } = spawnSync('getent', [database, '--', key], { encoding: 'utf8' });
  return status === 0 ? stdout.trim().split(':') : undefined;
}

/** An id that is not set is -1, which `chown` leaves alone. */
export function resolveOwner(key: string, names: { owner?: string; group?: string }): Owner | undefined {
  if (names.owner === undefined && names.group === undefined) return undefined;
  const id = (database: 'passwd' | 'group', field: 'owner' | 'group'): number => {
    const name = names[field];
    if (name === undefined) return -1;
    const found = /^\d+$/.test(name) ? name : lookUp(database, name)?.[2];
    if (found !== undefined) return Number(found);
    const kind = field === 'owner' ? 'user' : 'group';
    throw new UsageError('unknown_account', `${key}.${field}: this machine has no ${kind} "${name}". Create it first.`);
  };
  return { uid: id('passwd', 'owner'), gid: id('group', 'group') };
}
