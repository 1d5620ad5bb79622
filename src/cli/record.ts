import { statSync } from 'node:fs';
import type { Config } from '../config/schema.js';
import type { Deed } from '../engine/audit/entry.js';
import { appendEntry, toEntry } from '../engine/audit/files.js';
import { messageOf } from '../system/errors.js';
import { printError } from './output.js';
import { user } from './user.js';

/** For a command that keeps its user's rights. Root writes the audit trail as the owner of `state_dir`. */
export function recordAsOwner(config: Config, deed: Omit<Deed, 'actor' | 'trigger'>): void {
  const me = process.geteuid?.();
  try {
    const { uid } = statSync(config.state_dir);
    if (me === 0 && uid !== 0) process.seteuid?.(uid);
    appendEntry(config, toEntry({ ...deed, actor: user.name, trigger: 'cli' }));
  } catch (error) {
    printError(`warning: The audit trail lacks this ${deed.action}: ${messageOf(error)}`);
  } finally {
    if (process.geteuid?.() !== me) process.seteuid?.(0);
  }
}
