import { asFlags, type Deed } from '../../engine/audit/entry.js';
import type { Selection } from './selection.js';

/** An apply for the audit trail. */
export function applyDeed({ stacks, groups, all, environment }: Selection): Omit<Deed, 'actor' | 'trigger'> {
  const flags = asFlags({ group: groups.join(), all });
  return { action: 'apply', environment, details: [...stacks, flags].join(' ').trim() };
}
