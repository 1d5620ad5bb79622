import * as fs from 'node:fs';
import { join } from 'node:path';
import type { Problem } from '../system/errors.js';
import { liveIn, type Home, type Store } from '../store/index.js';
import { withLock } from '../system/lock.js';
import type { Cause } from '../sync/context.js';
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

/** What a run has looked at, and so can speak for. */
export interface Coverage {
  /** The summary when it began. Runs overlap, so it says nothing of what others have found since. */
  readonly seen: Summary | undefined;
  readonly sawAll: boolean;
  /** The remotes that it has asked. */
  readonly fetched: readonly string[];
  /** Whether it has seen to the config file and the restart. */
  readonly toldMaster: boolean;
  readonly task: Cause['task'];
}

export function logRun(store: Store, run: Run, coverage: Coverage): Promise<void> {
  const { stateFolder } = store;
  const write = async (): Promise<void> => {
    writeAtomically(join(stateFolder, 'summary.json'), JSON.stringify(summarize(store, run, coverage)));
    append(stateFolder, run);
  };
  // Not the target's lock: a run that has failed to get that is logged too.
  return Promise.resolve()
    .then(() => makeFolder(stateFolder, { mode: 0o700 }))
    .then(() => withLock(join(stateFolder, 'log-lock'), write));
}

function summarize(store: Store, run: Run, { seen, sawAll, fetched, toldMaster, task }: Coverage): Summary {
  const old = readSummary(store);
  const known = new Set([...(seen ?? old).errors, ...(seen ?? old).troubled].map((one) => JSON.stringify(one)));
  const isKnown = (one: object): boolean => known.has(JSON.stringify(one));
  // A rollback that was refused has changed nothing.
  const results = run.environments.filter(({ action }) => action !== 'failed' || task !== 'rollback');
  // From the rollback on, a pin holds back what its branch has.
  const asHeld = (one: EnvironmentResult): EnvironmentResult =>
    one.behind ? { ...one, action: 'held', code: 'pinned' } : one;
  const troubles = results
    .map(asHeld)
    .filter(
      ({ name, action, generation, waiting }) =>
        (action === 'failed' || action === 'held') &&
        (generation === null
          ? (action === 'held' && waiting === undefined) || !liveIn(store, name)
          : generation === (liveIn(store, name)?.id ?? generation)),
    );
  // A repair says nothing of a branch.
  const answers = results.filter(
    ({ name, action, moved }) =>
      action === 'failed' || moved?.length || !run.drift.some(({ environment }) => environment === name),
  );
  const isOver = (trouble: EnvironmentResult): boolean => {
    const isSame = ({ name, branch }: EnvironmentResult): boolean => name === trouble.name && branch === trouble.branch;
    const answer = answers.find(isSame);
    if (isKnown(trouble)) return sawAll || answer !== undefined;
    const isReplaced = answer?.action === 'removed' || (answer?.live_at && answer.generation !== trouble.generation);
    return Boolean(isReplaced) || troubles.some(isSame);
  };
  const standing = old.errors.filter(
    (error) =>
      !isKnown(error) || !(error.remote === undefined ? toldMaster : run.full || fetched.includes(error.remote)),
  );
  const failures = new Set(run.environments.map(({ message }) => message));
  const errors = [...standing, ...run.errors.filter(({ message }) => !failures.has(message))];
  const isSuccess = run.ok && fetched.length > 0 && standing.every(({ remote }) => remote === undefined);
  return {
    last_run_at: run.finished_at,
    last_success_at: isSuccess ? run.finished_at : old.last_success_at,
    errors: [...new Map(errors.map((error) => [error.message, error])).values()],
    troubled: [...old.troubled.filter((trouble) => !isOver(trouble)), ...troubles],
  };
}

function append(stateFolder: string, run: Run): void {
  const log = join(stateFolder, 'runs.jsonl');
  if ((ifExists(() => fs.statSync(log).size) ?? 0) > logBytes) fs.renameSync(log, `${log}.1`);
  // The line break comes first, so that a line which was cut off spoils no other.
  fs.appendFileSync(
    log,
    `\n${JSON.stringify({ ...run, environments: run.environments.filter(({ action }) => action !== 'unchanged') })}`,
  );
}

/**
 * Newest first, without their unchanged environments. Only as much is parsed as the caller takes, and with `naming`,
 * only the runs in which some field has that value.
 */
export function* readRuns({ stateFolder }: Home, naming?: string): Generator<Run> {
  const needle = naming === undefined ? '' : `:${JSON.stringify(naming)}`;
  for (const name of ['runs.jsonl', 'runs.jsonl.1']) {
    const bytes = ifExists(() => fs.readFileSync(join(stateFolder, name))) ?? Buffer.alloc(0);
    for (let end = bytes.length; end > 0;) {
      const start = Math.max(0, bytes.lastIndexOf(10, end - 1));
      const line = bytes.subarray(start, end);
      const run = line.includes(needle) ? parseJson<Run>(line.toString()) : undefined;
      if (run !== undefined) yield run;
      end = start;
    }
  }
}

/** Those of these runs that the logs still have, by id. Each log is read once. */
export function findRuns(homes: readonly Home[], ids: ReadonlySet<string>): Map<string, Run> {
  const found = new Map<string, Run>();
  for (const home of homes) {
    for (const run of found.size < ids.size ? readRuns(home) : []) {
      if (ids.has(run.id)) found.set(run.id, run);
      if (found.size === ids.size) break;
    }
  }
  return found;
}
