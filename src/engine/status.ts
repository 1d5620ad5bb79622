import { join } from 'node:path';
import type { Config } from '../config/schema.js';
import type { Problem } from '../system/errors.js';
import type { LayerInfo } from '../plan/layer.js';
import type { Move } from '../plan/moved.js';
import { pushedOf } from '../plan/pushed.js';
import { directoryOf } from '../plan/naming.js';
import {
  checkFormat,
  findLost,
  freezesOf,
  homeOf,
  readLive,
  readMasterState,
  readPins,
  storePath,
} from '../store/index.js';
import type { Generation } from '../store/index.js';
import { withFreeze, type TargetFreeze } from './freezes/status.js';
import { readRuns, readSummary } from './run-log.js';
import { afterFailuresIn } from '../sync/after-failures.js';
import { warningsIn } from '../sync/checks/findings.js';
import type { EnvironmentResult, Run } from '../sync/run.js';

export interface Status {
  readonly ok: boolean;
  readonly targets: readonly TargetStatus[];
  readonly environments: readonly EnvironmentStatus[];
  readonly freezes: readonly TargetFreeze[];
  /** Newest first, one for each target's share of a run, without their unchanged environments. */
  readonly runs: readonly Run[];
}

export interface TargetStatus {
  readonly name: string;
  readonly type: string;
  readonly dir: string;
  readonly last_run_at: string | null;
  readonly last_success_at: string | null;
  readonly restart_owed: boolean;
  /** What is wrong with the target as a whole, such as a remote that is down. */
  readonly errors: readonly Problem[];
}

export interface EnvironmentStatus {
  readonly target: string;
  readonly name: string;
  readonly branch: string;
  /** `failed` and `held` may still have a live generation: the last good one. */
  readonly state: 'live' | 'pinned' | 'held' | 'failed';
  readonly pinned: boolean;
  readonly pinned_by?: string | undefined;
  readonly pinned_at?: string;
  readonly frozen: boolean;
  /** The first layer's commit that is held back. */
  readonly waiting?: string | undefined;
  /** The pushed commits that have failed, are held, or wait behind its pin. */
  readonly not_live: readonly Move[];
  /** A page that says more of why it is held. */
  readonly url?: string | undefined;
  readonly path: string;
  readonly generation: string | null;
  readonly commit: string | null;
  readonly subject: string | null;
  readonly author: string | null;
  readonly live_at: string | null;
  readonly layers: readonly LayerInfo[];
  readonly code?: string;
  readonly message?: string;
  /** The `after` commands that failed when it was last deployed. */
  readonly errors: readonly Problem[];
  /** What is wrong with the code that is live. */
  readonly warnings: readonly Problem[];
}

const recentRuns = 20;

/** Reads from disk alone and takes no lock, so it answers during a run, and with no daemon. */
export function readStatus(config: Config): Status {
  checkFormat(config.state_dir);
  const each = Object.entries(config.targets).map(([name, target]) => readTarget(config, name, target));
  const targets = each.map(({ target }) => target);
  const environments = each.flatMap((one) => one.environments);
  return {
    ok:
      [...targets, ...environments].every(({ errors }) => errors.length === 0) &&
      environments.every(({ state }) => state !== 'failed'),
    targets,
    environments,
    freezes: each.flatMap(({ freezes }) => freezes),
    runs: each
      .flatMap(({ runs }) => runs)
      .sort((a, b) => (a.finished_at < b.finished_at ? 1 : -1))
      .slice(0, recentRuns),
  };
}

function readTarget(config: Config, name: string, settings: Config['targets'][string]) {
  const { type, dir } = settings;
  checkFormat(storePath(dir));
  const home = homeOf(config.state_dir, dir);
  const { troubled, ...summary } = readSummary(home);
  const pins = readPins(config, name);
  const warningsOf = 'checks' in settings && settings.checks !== 'off' ? warningsIn(home, name) : undefined;
  const errorsOf = settings.after.length > 0 ? afterFailuresIn(home, name) : undefined;
  const freezes = freezesOf(home).map((freeze) => ({ target: name, ...freeze }));
  const describe = (
    environment: string,
    branch: string,
    live?: Generation,
    trouble?: EnvironmentResult,
  ): EnvironmentStatus => {
    const pin = live !== undefined || trouble?.action === 'failed' ? pins.get(environment) : undefined;
    const pinned = pin !== undefined;
    const problem = trouble?.code === 'pinned' ? undefined : trouble;
    const moves = (problem ? problem.moved : pinned ? trouble?.behind : undefined) ?? [];
    const row: Omit<EnvironmentStatus, 'frozen'> = {
      target: name,
      name: environment,
      branch,
      state: problem?.action === 'failed' ? 'failed' : pinned ? 'pinned' : problem ? 'held' : 'live',
      pinned,
      ...(pin && { pinned_by: pin.pinned_by, pinned_at: pin.pinned_at }),
      path: join(dir, directoryOf(environment)),
      generation: live?.id ?? null,
      commit: live?.commit ?? null,
      subject: live?.subject ?? null,
      author: live?.author ?? null,
      live_at: live?.created_at ?? null,
      layers: live?.layers ?? [],
      ...(problem && { code: problem.code, message: problem.message }),
      ...(problem?.url && { url: problem.url }),
      ...(problem?.waiting && { waiting: problem.waiting }),
      not_live: pushedOf(moves, branch, live === undefined),
      errors: (live && errorsOf?.(live)) ?? [],
      warnings: (live && warningsOf?.(live)) ?? [],
    };
    return withFreeze(row, freezes);
  };
  const others = new Set(troubled.filter(({ code }) => code !== 'pinned'));
  const master = readMasterState(home);
  const liveNow = readLive(dir);
  const environments = [...liveNow.values()].map((live) => {
    // A branch that is held for its name has no generation, and is listed beside the one that has the name.
    const trouble = troubled.find(({ name, generation }) => name === live.environment && generation !== null);
    if (trouble) others.delete(trouble);
    return describe(live.environment, live.branch, live, trouble);
  });
  for (const trouble of others) environments.push(describe(trouble.name, trouble.branch, undefined, trouble));
  for (const lost of findLost(home, master, liveNow).keys()) {
    if (environments.some((one) => one.name === lost && one.state === 'failed')) continue;
    const message = `${name}/${lost}: Its link or its generation is gone. Run "gitroots sync".`;
    environments.push({ ...describe(lost, lost), state: 'failed', code: 'drift', message });
  }
  environments.sort((a, b) => (a.name < b.name ? -1 : Number(a.name > b.name)));

  const runs: Run[] = [];
  for (const run of readRuns(home)) if (runs.push(run) === recentRuns) break;
  const target: TargetStatus = { name, type, dir, ...summary, restart_owed: master.restart !== undefined };
  return { target, environments, freezes, runs };
}
