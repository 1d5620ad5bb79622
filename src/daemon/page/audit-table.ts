import { describeDeed, type AuditEntry } from '../../engine/audit/entry.js';
import type { Table } from '../../engine/part.js';

export function auditTable(entries: readonly AuditEntry[]): Table {
  return {
    title: 'Audit trail',
    columns: ['Time', 'Actor', 'Via', 'Action'],
    rows: entries.map((entry) => [
      { text: entry.time.replace(/\.\d+Z$/, 'Z'), tone: 'muted' },
      entry.actor,
      entry.trigger,
      entry.refused ? { text: describeDeed(entry), tone: 'warn' } : describeDeed(entry),
    ]),
  };
}
