import { hostname } from 'node:os';
import type { DaemonState } from '../state.js';
import { version } from '../version.js';
import type { Problem } from '../../system/errors.js';
import { freezeLine } from '../../engine/freezes/status.js';
import type { Cell, Table } from '../../engine/part.js';
import type { HistoryEntry } from '../../store/index.js';
import type { EnvironmentStatus, Status, TargetStatus } from '../../engine/status.js';
import { runView } from './run-view.js';

// Turns the status into what templates/page/page.hbs shows.

const shownRuns = 20;
const shownHistory = 50;
const tones = { failed: 'bad', held: 'warn', pinned: 'note', live: 'good' } as const;
const states = Object.keys(tones) as (keyof typeof tones)[];

export interface Details {
  readonly environment: EnvironmentStatus;
  readonly history: readonly HistoryEntry[];
  readonly tables: readonly Table[];
}

export function overview(status: Status, state: DaemonState, tables: readonly Table[]): object {
  // What needs a person comes first.
  const sorted = status.environments.toSorted(
    (a, b) => states.indexOf(a.state) - states.indexOf(b.state) || b.warnings.length - a.warnings.length,
  );
  return {
    ...frame(status, state),
    overview: true,
    targets: status.targets.map((target) => targetView(target, status.environments)),
    environments: sorted.map((environment) => environmentRow(environment, status)),
    tables: tables.map(tableView),
    runs: status.runs.slice(0, shownRuns).map(runView),
  };
}

export function environmentView(status: Status, state: DaemonState, details?: Details): object {
  if (!details) return frame(status, state);
  const { environment, history, tables } = details;
  const layers: Table = {
    title: 'Layers',
    columns: ['Name', 'Kind', 'From', 'Follows', 'At', 'Mounted at'],
    rows: environment.layers.map(({ name, kind, remote = '', ref = '', commit, version, mount }) => [
      name,
      kind,
      { text: remote, tone: 'muted' },
      ref.replace('refs/heads/', ''),
      { text: version ?? short(commit), tone: 'code' },
      { text: mount || '.', tone: 'code' },
    ]),
  };
  const changedIt = status.runs.filter((run) =>
    run.environments.some(({ target, name }) => target === environment.target && name === environment.name),
  );
  return {
    ...frame(status, state),
    environment: environmentRow(environment, status),
    tables: [layers, ...tables].map(tableView),
    history: history.slice(0, shownHistory).map((entry) => ({ ...entry, short: short(entry.commit) })),
    runs: changedIt.slice(0, shownRuns).map(runView),
  };
}

function frame(status: Status, { synced, configError, configWarning }: DaemonState): object {
  const notice = (tone: string, title: string, problem: Problem | undefined) =>
    problem ? [{ tone, title, message: problem.message }] : [];
  const notices = [
    ...notice('bad', 'The config was not reloaded. The last good one stays.', configError),
    ...notice('warn', 'Part of the config is not in force.', configWarning),
    ...status.freezes.map((one) => ({ tone: 'note', title: 'Freeze', message: freezeLine(one) })),
    ...status.targets.flatMap(({ name, errors }) => errors.flatMap((error) => notice('bad', name, error))),
  ];
  const waiting =
    configWarning !== undefined ||
    status.targets.some((target) => target.restart_owed) ||
    status.environments.some(
      ({ state, code, frozen, warnings }) =>
        (state === 'held' && !(frozen && code === 'frozen')) || warnings.length > 0,
    );
  let verdict = { tone: 'good', text: 'In sync' };
  if (!synced) verdict = { tone: 'note', text: 'Starting' };
  else if (!status.ok || configError) verdict = { tone: 'bad', text: 'Failing' };
  else if (waiting) verdict = { tone: 'warn', text: 'Needs a look' };
  else if (status.freezes.length > 0) verdict = { tone: 'note', text: 'Frozen' };
  return { host: hostname(), version, verdict, notices };
}

function targetView(target: TargetStatus, environments: readonly EnvironmentStatus[]): object {
  const own = environments.filter((environment) => environment.target === target.name);
  const counts = states.toReversed().map((state) => {
    return { state, tone: tones[state], count: own.filter((environment) => environment.state === state).length };
  });
  return { ...target, counts: counts.filter(({ state, count }) => count > 0 || state === 'live') };
}

function environmentRow(environment: EnvironmentStatus, status: Status): object {
  const { target, name, state, commit, pinned } = environment;
  return {
    ...environment,
    tone: tones[state],
    short: short(commit),
    alsoPinned: pinned && state !== 'pinned',
    showTarget: status.targets.length > 1,
    href: `?${new URLSearchParams({ target, environment: name }).toString()}`,
  };
}

function tableView({ title, note, columns, rows }: Table): object {
  const cell = (value: Cell) => (typeof value === 'string' ? { text: value, tone: 'plain' } : value);
  return {
    title,
    note: note && cell(note),
    columns,
    rows: rows.map((row) => row.map((value, at) => ({ ...cell(value), column: columns[at] }))),
  };
}

function short(commit: string | null | undefined): string {
  return commit?.slice(0, 8) ?? '';
}
