import { describeDeed, type AuditEntry } from '../../engine/audit/entry.js';
import type { Deliveries } from '../../engine/deliveries.js';
import type { Cell, Table } from '../../engine/part.js';
import type { LayerInfo } from '../../plan/layer.js';
import { idOf, short } from './text.js';

/** As a part's table, and a cell may also be a time, which the page tells as an age. */
export interface PageTable extends Omit<Table, 'rows'> {
  readonly rows: readonly (readonly (Cell | { readonly time: string })[])[];
}

export function tablesView(tables: readonly PageTable[]): object[] {
  const cell = (value: PageTable['rows'][0][0]) => (typeof value === 'string' ? { text: value } : value);
  return tables.map(({ title, note, columns, rows }) => {
    const seen = new Map<string, number>();
    const rowView = (row: PageTable['rows'][0]) => {
      const id = idOf(title, row);
      seen.set(id, (seen.get(id) ?? 0) + 1);
      return { id: `${id}-${seen.get(id)}`, cells: row.map((value, at) => ({ ...cell(value), column: columns[at] })) };
    };
    return { title, note: note && cell(note), columns, rows: rows.map(rowView) };
  });
}

export function auditTable(entries: readonly AuditEntry[]): PageTable {
  return {
    title: 'Audit trail',
    columns: ['Actor', 'Via', 'Action', 'When'],
    rows: entries.map((entry) => [
      entry.actor,
      entry.trigger,
      entry.refused ? { text: describeDeed(entry), tone: 'warn' } : describeDeed(entry),
      { time: entry.time },
    ]),
  };
}

export function webhooksTable({ last_delivery, last_refusal }: Deliveries): PageTable {
  const row = (title: string, last: Deliveries['last_delivery']) =>
    last ? [title, last.message, last.client ?? '', { time: last.time }] : [title, 'None', '', ''];
  return {
    title: 'Webhooks',
    columns: ['Webhook', 'Outcome', 'From', 'When'],
    rows: [row('Last delivery', last_delivery), row('Last refusal', last_refusal)],
  };
}

export function layersTable(layers: readonly LayerInfo[]): PageTable {
  return {
    title: 'Layers',
    columns: ['Name', 'Kind', 'From', 'Follows', 'At', 'Mounted at'],
    rows: layers.map(({ name, kind, remote = '', ref = '', commit, version, mount }) => [
      name,
      kind,
      { text: remote, tone: 'muted' },
      ref.replace('refs/heads/', ''),
      { text: version ?? short(commit), tone: 'code' },
      { text: mount || '.', tone: 'code' },
    ]),
  };
}
