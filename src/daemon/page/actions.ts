import type { EnvironmentStatus } from '../../engine/status.js';
import { hasRole } from '../../http/roles.js';
import type { HistoryEntry } from '../../store/index.js';
import { describeMove, movedLayers } from '../../plan/moved.js';
import type { Seen } from './frame.js';
import { notLiveOf } from './row.js';
import { idOf, short } from './text.js';

// The page's buttons. Each is a POST to one of the API's routes, after a confirmation.

const listed = 10;
const follows = 'So does anything that has been pushed since gitroots last looked.';

interface Commit {
  readonly commit?: string | null | undefined;
  readonly subject?: string | null | undefined;
  readonly author?: string | null | undefined;
}

export function targetActions({ caller, status }: Seen, target: string): object[] {
  const rows = status.environments.filter((row) => row.target === target && row.state !== 'failed' && !row.pinned);
  const waiting = rows.flatMap((row) => (row.frozen ? waitingIn(row).map((line) => `${row.name}: ${line}`) : []));
  const freezes = status.freezes.filter((freeze) => freeze.target === target);
  const isAdmin = hasRole(caller, 'admin');
  const all = (label: string, route: string, lines: readonly string[]) =>
    button(`${label} all`, route, { target }, `${label} all of ${target}?`, lines);
  return [
    hasRole(caller, 'sync') &&
      all('Sync', 'sync', [
        'Each environment that is not held gets the newest commits of its branch, and those of deleted branches go.',
      ]),
    isAdmin &&
      !freezes.some(({ environment }) => environment === null) &&
      all('Freeze', 'freeze', ['Every environment stays as it is. None is created or removed.']),
    isAdmin &&
      freezes.length > 0 &&
      all('Thaw', 'thaw', ['This ends every freeze, whoever set it.', ...goesLive(waiting)]),
  ].filter((one) => one !== false);
}

export function environmentActions({ caller }: Seen, row: EnvironmentStatus): object[] {
  const { target, name, branch, pinned, frozen } = row;
  const live = row.commit === null ? 'Nothing is live.' : `Live: ${describe(row)}`;
  const stays = (cause: string): string[] => [`It stays as it is while it is ${cause}.`];
  const next = goesLive(waitingIn(row));
  const one = (label: string, lines: readonly string[], which: object = { environment: name }) =>
    button(label, label.toLowerCase(), { target, ...which }, `${label} ${target}/${name}?`, [live, ...lines]);
  const isAdmin = hasRole(caller, 'admin') && row.generation !== null;
  return [
    hasRole(caller, 'sync') && one('Sync', pinned ? stays('pinned') : frozen ? stays('frozen') : next, { branch }),
    isAdmin && pinned && one('Unpin', frozen ? stays('frozen') : next),
    isAdmin && !frozen && one('Freeze', ['It stays as it is, whatever is pushed. A rollback still works.']),
    isAdmin && frozen && one('Thaw', pinned ? stays('pinned') : next),
  ].filter((action) => action !== false);
}

/** It names the generation, so that a deploy during the confirmation cannot change what is rolled back to. */
export function rollbackAction(
  { caller }: Seen,
  target: string,
  row: EnvironmentStatus | undefined,
  to: HistoryEntry,
  label: string,
) {
  if (!hasRole(caller, 'admin') || to.generation === row?.generation) return undefined;
  const { environment, generation } = to;
  const others = row ? movedLayers(row.layers, to.layers).filter(({ commit }) => commit !== to.commit) : [];
  return button(label, 'rollback', { target, environment, to: generation }, `Roll back ${target}/${environment}?`, [
    row?.commit ? `From: ${describe(row)}` : 'Nothing is live.',
    `To: ${describe(to)}`,
    ...some(others.map(describeMove)),
    'It is then pinned: no push goes live until somebody unpins it.',
  ]);
}

function button(label: string, route: string, parameters: object, question: string, lines: readonly string[]): object {
  const json = JSON.stringify({ ...parameters, ...(route === 'sync' && { wait: true }) });
  return { id: idOf(label, route, parameters), label, route, parameters: json, question, details: lines.join('\n') };
}

function waitingIn(row: EnvironmentStatus): string[] {
  return notLiveOf(row).map((move) => `${row.layers.length > 1 ? `${move.name} ` : ''}${describe(move)}`);
}

function goesLive(waiting: readonly string[]): string[] {
  if (waiting.length === 0)
    return ['No commit is known to wait. Anything that has been pushed since gitroots last looked goes live.'];
  return ['This goes live if it passes its checks:', ...some(waiting).map((line) => `  ${line}`), follows];
}

function describe({ commit, subject, author }: Commit): string {
  return [short(commit), subject, author && `(${author})`].filter(Boolean).join(' ');
}

function some(lines: readonly string[]): readonly string[] {
  return lines.length > listed ? [...lines.slice(0, listed), `and ${lines.length - listed} more`] : lines;
}
