import { visibleTo } from '../../config/actor.js';
import type { Engine } from '../../engine/engine.js';
import { readRuns } from '../../engine/run-log.js';
import type { EnvironmentStatus } from '../../engine/status.js';
import { homeOf, type HistoryEntry, type Home } from '../../store/index.js';
import type { Run } from '../../sync/run.js';
import { UsageError, type Problem } from '../../system/errors.js';
import type { Seen } from './frame.js';
import { isTwin } from './row.js';

/** What an environment's page is about. */
export interface Subject {
  readonly target: string;
  readonly name: string;
  /** Absent once it has been removed. */
  readonly row: EnvironmentStatus | undefined;
  readonly history: readonly HistoryEntry[];
  /** Newest first, each without what it did to others. */
  readonly runs: readonly Run[];
}

interface Wanted {
  readonly target?: string | undefined;
  readonly branch?: string | undefined;
}

const shownRuns = 20;

export function findSubject(engine: Engine, seen: Seen, name: string, wanted: Wanted): Subject | undefined {
  const { status, caller } = seen;
  const config = visibleTo(engine.config, caller);
  const targets = Object.entries(config.targets).filter(([target]) => target === (wanted.target ?? target));
  const found = targets.map(([target, { dir }]): Subject => {
    const named = status.environments.filter((one) => one.target === target && one.name === name);
    const ofBranch = named.findLast(({ branch }) => branch === wanted.branch);
    const row = ofBranch ?? named.find(({ generation }) => generation !== null) ?? named[0];
    const twin = row && isTwin(row, status) ? row : undefined;
    const isOwn = (branch: string): boolean =>
      twin ? branch === twin.branch : branch === row?.branch || !named.some((one) => one.branch === branch);
    const history = twin ? [] : historyOf(() => engine.history(name, target, caller));
    return { target, name, row, history, runs: runsOf(homeOf(config.state_dir, dir), name, isOwn, twin !== undefined) };
  });
  return found.find(({ row }) => row) ?? found.find(({ history, runs }) => history.length + runs.length > 0);
}

function historyOf(read: () => HistoryEntry[]): HistoryEntry[] {
  try {
    return read();
  } catch (error) {
    if (error instanceof UsageError && error.code === 'unknown_environment') return [];
    throw error;
  }
}

function runsOf(home: Home, name: string, isOwn: (branch: string) => boolean, forTwin: boolean): Run[] {
  const concerns = ({ environment }: Pick<Problem, 'environment'>): boolean => environment === name && !forTwin;
  const runs: Run[] = [];
  for (const run of readRuns(home, name)) {
    const environments = run.environments.filter((one) => one.name === name && isOwn(one.branch));
    const drift = run.drift.filter(concerns);
    if (environments.length + drift.length === 0 && !run.errors.some(concerns)) continue;
    const errors = run.errors.filter((error) => error.environment === undefined || concerns(error));
    const own = {
      ...run,
      ok: errors.length === 0,
      environments,
      drift,
      errors,
      warnings: run.warnings.filter(concerns),
    };
    if (runs.push(own) === shownRuns) break;
  }
  return runs;
}
