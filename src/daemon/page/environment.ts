import { previousIn } from '../../engine/find-version.js';
import { describeMove } from '../../plan/moved.js';
import type { HistoryEntry } from '../../store/index.js';
import { environmentActions, rollbackAction } from './actions.js';
import type { FindChanges } from './changes.js';
import type { Subject } from './find-subject.js';
import { frame, type Seen } from './frame.js';
import { isTwin, rowView } from './row.js';
import { runView } from './run-view.js';
import { layersTable, tablesView, type PageTable } from './tables.js';
import { idOf, linkTo, short } from './text.js';

const shownHistory = 50;
const shownMoves = 10;

/** What templates/page/environment.hbs shows. */
export function environmentView(
  seen: Seen,
  subject: Subject,
  changes: object | undefined,
  tables: readonly PageTable[],
): object {
  const { target, name, row, history, runs } = subject;
  const previous = previousIn(history);
  const actions = [
    ...(row && !isTwin(row, seen.status) ? environmentActions(seen, row) : []),
    previous && rollbackAction(seen, target, row, previous, 'Roll back'),
  ];
  const removed = { target, name, state: 'removed', tone: 'muted', branch: history[0]?.branch };
  return {
    ...frame(seen),
    environment: { ...(row ? rowView(row, seen.status) : removed), actions: actions.filter(Boolean) },
    changes,
    history: history.slice(0, shownHistory).map((entry) => entryView(seen, subject, entry)),
    tables: tablesView([...(row?.generation ? [layersTable(row.layers)] : []), ...tables]),
    runs: runs.map(runView),
  };
}

/** What the deploy of this generation changed; by default, the last deploy. */
export async function changesView({ target, history }: Subject, generation: string | undefined, find: FindChanges) {
  const deploy = history.find((one) => one.action !== 'removed' && one.generation === (generation ?? one.generation));
  const before = deploy && replacedBy(deploy, history);
  if (deploy === undefined || before === undefined) return undefined;
  return {
    from: short(before.commit),
    to: short(deploy.commit),
    at: deploy.at,
    ...(await find(target, before, deploy)),
  };
}

function entryView(seen: Seen, { target, name, row, history }: Subject, entry: HistoryEntry): object {
  const { generation, action, commit } = entry;
  const moved = (entry.moved ?? []).filter((move) => action === 'updated' && move.commit !== commit);
  return {
    ...entry,
    id: idOf(generation, action),
    short: short(commit),
    moved: moved.slice(0, shownMoves).map(describeMove),
    moreMoved: Math.max(0, moved.length - shownMoves),
    href: replacedBy(entry, history) && `${linkTo(target, name, { generation })}#changes`,
    rollback: action !== 'removed' && rollbackAction(seen, target, row, entry, 'Return to this'),
  };
}

/** Not `previous`, which skips what a rollback has undone. */
function replacedBy(entry: HistoryEntry, history: readonly HistoryEntry[]): HistoryEntry | undefined {
  return entry.action === 'updated' ? history[history.indexOf(entry) + 1] : undefined;
}
