import type { Cell, Gauge, Table } from '../../engine/part.js';
import { describeTally, rowsOf, type Group } from './list.js';

/** The page is fetched every few seconds. */
const mostRows = 100;

const tallyCell = ({ tally }: Group): Cell => ({
  text: describeTally(tally),
  tone: tally.failed > 0 ? 'bad' : tally.current < tally.nodes ? 'warn' : 'good',
});

export function overviewTables(groups: readonly Group[]): Table[] {
  const rows = groups.slice(0, mostRows).map((one) => [`${one.tally.target}/${one.tally.environment}`, tallyCell(one)]);
  return rows.length === 0 ? [] : [{ title: 'Nodes', columns: ['Environment', 'Last runs'], rows }];
}

/** The nodes that failed, and then those that are behind. */
export function environmentTable(group: Group): Table {
  const all = rowsOf([group], false);
  const nodes = [
    ...all.filter((one) => one.status === 'failed'),
    ...all.filter((one) => one.status === 'ok' && !one.current),
  ];
  const rows = nodes
    .slice(0, mostRows)
    .map(({ name, status, commit, inferred, time, reason = '' }): Cell[] => [
      name,
      status === 'ok' ? { text: 'behind', tone: 'warn' } : { text: status, tone: 'bad' },
      { text: `${commit?.slice(0, 7) ?? 'unknown'}${inferred ? ' (inferred)' : ''}`, tone: 'code' },
      time,
      reason,
    ]);
  if (nodes.length > mostRows) rows.push([`and ${nodes.length - mostRows} more`, '', '', '', 'See "gitroots nodes".']);
  return { title: 'Nodes', note: tallyCell(group), columns: ['Node', 'Last run', 'Commit', 'When', 'Why'], rows };
}

const gauges = [
  ['nodes', 'nodes', 'Nodes that have reported a run.'],
  ['current', 'nodes_current', 'Nodes whose last run had what is live in their environment.'],
  ['failed', 'nodes_failed', 'Nodes whose last run failed.'],
] as const;

export function gaugesOf(targets: readonly string[], groups: readonly Group[]): Gauge[] {
  return gauges.flatMap(([field, name, help]) =>
    targets.map((target) => {
      const value = groups.reduce((sum, { tally }) => sum + (tally.target === target ? tally[field] : 0), 0);
      return { name, help, target, value };
    }),
  );
}
