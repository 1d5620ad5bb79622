import type { EnvironmentStatus, TargetStatus } from '../../engine/status.js';
import { targetActions } from './actions.js';
import { frame, type Seen } from './frame.js';
import { rowView, tones } from './row.js';
import { runView } from './run-view.js';
import { tablesView, webhooksTable, type PageTable } from './tables.js';
import { idOf } from './text.js';

const states = Object.keys(tones) as (keyof typeof tones)[];

/** What templates/page/overview.hbs shows. */
export function overview(seen: Seen, tables: readonly PageTable[]): object {
  const { status, webhooks } = seen;
  // What needs a person comes first.
  const rank = ({ state, errors }: EnvironmentStatus): number => (errors.length > 0 ? 0 : states.indexOf(state));
  const sorted = status.environments.toSorted((a, b) => rank(a) - rank(b) || b.warnings.length - a.warnings.length);
  return {
    ...frame(seen),
    overview: true,
    targets: status.targets.map((target) => targetView(target, seen)),
    environments: sorted.map((row) => rowView(row, status)),
    tables: tablesView([...(webhooks ? [webhooksTable(webhooks)] : []), ...tables]),
    runs: status.runs.map(runView),
  };
}

function targetView(target: TargetStatus, seen: Seen): object {
  const own = seen.status.environments.filter((environment) => environment.target === target.name);
  const counts = states.toReversed().map((state) => {
    return { state, tone: tones[state], count: own.filter((environment) => environment.state === state).length };
  });
  return {
    ...target,
    id: idOf(target.name),
    counts: counts.filter(({ state, count }) => count > 0 || state === 'live'),
    actions: targetActions(seen, target.name),
  };
}
