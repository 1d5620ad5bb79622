import * as fs from 'node:fs';
import { join } from 'node:path';
import type { Problem } from '../system/errors.js';
import type { Home } from '../store/twin-file.js';
import { ifExists, makeFolder, parseJson, readJson, writeAtomically } from '../system/files.js';
import type { EnvironmentResult, Run } from '../sync/run.js';

/** What the runs so far add up to, for `status`. */
export interface Summary {
  readonly last_run_at: string | null;
  readonly last_success_at: string | null;
  readonly errors: readonly Problem[];
  /** The environments that are held or have failed. */
  readonly troubled: readonly EnvironmentResult[];
}

/** The log is two files of this size at most. */
const logBytes = 2 * 1024 * 1024;

export function readSummary({ stateFolder }: Home): Summary {
  return (
    readJson<Summary>(join(stateFolder, 'summary.json')) ?? {
      last_run_at: null,
      last_success_at: null,
      errors: [],
      troubled: [],
    }
  );
}

export interface Coverage {
  readonly sawAll: boolean;
  /** The remotes that it has asked. */
  readonly fetched: readonly string[];
  readonly isRollback: boolean;
}

export function logRun(home: Home, run: Run, coverage: Coverage): void {
  const { stateFolder } = home;
  const old = readSummary(home);
  // A rollback that was refused has changed nothing.
  const results = run.environments.filter(({ action }) => action !== 'failed' || !coverage.isRollback);
  const failures = new Set(run.environments.map(({ message }) => message));
  // A narrow run says nothing of the remotes and environments that it did not look at, and a repair nothing of a branch.
  const answered = results.filter(
    ({ name, action }) => action === 'failed' || !run.drift.some(({ environment }) => environment === name),
  );
  const stillDown = old.errors.filter(
    ({ remote }) => !run.full && remote !== undefined && !coverage.fetched.includes(remote),
  );
  const stillTroubled = old.troubled.filter(
    (one) => !coverage.sawAll && !answered.some(({ name, branch }) => name === one.name && branch === one.branch),
  );
  const summary: Summary = {
    last_run_at: run.finished_at,
    last_success_at:
      run.ok && coverage.fetched.length > 0 && stillDown.length === 0 ? run.finished_at : old.last_success_at,
    errors: [...stillDown, ...run.errors.filter(({ message }) => !failures.has(message))],
    troubled: [...stillTroubled, ...results.filter(({ action }) => action === 'failed' || action === 'held')],
  };
  makeFolder(stateFolder, { mode: 0o700 });
  writeAtomically(join(stateFolder, 'summary.json'), JSON.stringify(summary));

  const log = join(stateFolder, 'runs.jsonl');
  if ((ifExists(() => fs.statSync(log).size) ?? 0) > logBytes) fs.renameSync(log, `${log}.1`);
  // The line break comes first, so that a line which was cut off spoils no other.
  fs.appendFileSync(
    log,
    `\n${JSON.stringify({ ...run, environments: run.environments.filter(({ action }) => action !== 'unchanged') })}`,
  );
}

/** Newest first, without their unchanged environments. Only as much is parsed as the caller takes. */
export function* readRuns({ stateFolder }: Home): Generator<Run> {
  for (const name of ['runs.jsonl', 'runs.jsonl.1']) {
    const bytes = ifExists(() => fs.readFileSync(join(stateFolder, name))) ?? Buffer.alloc(0);
    for (let end = bytes.length; end > 0;) {
      const start = Math.max(0, bytes.lastIndexOf(10, end - 1));
      const run = parseJson<Run>(bytes.toString('utf8', start, end));
      if (run !== undefined) yield run;
      end = start;
    }
  }
}
