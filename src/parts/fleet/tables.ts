import type { Cell, Table } from '../../engine/part.js';
import type { FleetView, NodeView } from './shapes.js';
import { idOf } from './view.js';

/** With more nodes than this, only those that differ get a column. */
const mostColumns = 8;
const tones = { agrees: 'good', lags: 'bad', silent: 'warn' } as const;

/** The fleet for people: the status page and `status --fleet` show the same two tables. */
export function tablesOf(view: FleetView): Table[] {
  const nodes: Table = {
    title: 'Fleet',
    note: { text: summaryOf(view), tone: view.ok ? 'good' : 'bad' },
    columns: ['Node', 'State', 'Reported', 'Note'],
    rows: view.nodes.map((node) => [
      node.name,
      { text: node.state, tone: tones[node.state] },
      node.reported_at.replace(/\.\d+Z$/, 'Z'),
      noteOn(node),
    ]),
  };
  return view.nodes.length === 0 ? [nodes] : [nodes, matrixOf(view)];
}

function summaryOf({ name, node, nodes, connected, message, ok, lagging, silent, ignoring_freeze }: FleetView): string {
  if (!connected) return `${node} is alone, and deploys by itself. ${message}`;
  if (nodes.length === 0) return `No daemon has joined the fleet "${name}" yet.`;
  if (ok) return nodes.length === 1 ? 'The fleet has one node.' : `All ${nodes.length} nodes agree.`;
  const list = (label: string, names: string[]): string[] =>
    names.length > 0 ? [`${label}: ${names.join(', ')}.`] : [];
  return [
    ...list('Lagging', lagging),
    ...list('Silent', silent),
    ...list('Too old to obey the freeze', ignoring_freeze),
  ].join(' ');
}

function noteOn({ errors, environments, restart_owed, frozen, obeys_freezes }: NodeView): string {
  const error = errors[0] ?? environments.find((environment) => environment.error)?.error;
  const notes = [
    error?.message ?? (restart_owed.length > 0 && `Restart pending: ${restart_owed.join(', ')}`),
    frozen.length > 0 && `Has a freeze in: ${frozen.join(', ')}`,
    !obeys_freezes && 'Too old to obey freezes: upgrade it',
  ];
  return notes.filter(Boolean).join('; ');
}

function matrixOf({ nodes, environments }: FleetView): Table {
  const odd = nodes.filter(({ state }) => state !== 'agrees');
  const shown = nodes.length <= mostColumns ? nodes : odd.slice(0, mostColumns);
  const indexes = shown.map((node) => new Map(node.environments.map((one) => [idOf(one), cellOf(node, one)])));
  const hidden = nodes.length - shown.length;
  return {
    title: 'Fleet environments',
    ...(hidden > 0 && { note: `Not shown: ${hidden} nodes, of which ${nodes.length - odd.length} agree.` }),
    columns: ['Environment', 'Newest', ...shown.map(({ name }) => name)],
    rows: environments.map((environment) => [
      idOf(environment),
      { text: environment.commit?.slice(0, 7) ?? 'none', tone: 'code' },
      ...indexes.map((index): Cell => index.get(idOf(environment)) ?? { text: '-', tone: 'muted' }),
    ]),
  };
}

function cellOf(node: NodeView, { commit, pinned, lags, error }: NodeView['environments'][number]): Cell {
  const marks = [pinned && 'pinned', error && 'failed', lags && 'lags'].filter((mark) => typeof mark === 'string');
  const text = [commit?.slice(0, 7) ?? 'none', ...marks].join(' ');
  if (node.state === 'silent') return { text, tone: 'muted' };
  return { text, tone: lags || error ? 'bad' : 'code' };
}
