import type { Config } from '../../config/schema.js';
import { selectTargets } from '../../config/select-targets.js';
import { findEnvironment } from '../../engine/find-environment.js';
import { contentOf } from '../../plan/layer.js';
import { directoryOf } from '../../plan/naming.js';
import type { LastRun, NodeList, NodeRow, Tally } from './shapes.js';
import { findLive } from './versions.js';

export interface Query {
  readonly target?: string | undefined;
  readonly environment?: string | undefined;
}

/** The nodes of one environment. `content` is what is live there. */
export interface Group {
  readonly tally: Tally;
  readonly content: string | undefined;
  readonly runs: LastRun[];
}

const byText = (a: string, b: string): number => (a < b ? -1 : Number(a > b));

/** The largest first. It leaves out the targets that `config` lacks. */
export function groupRuns(config: Config, runs: readonly LastRun[], query: Query = {}): Group[] {
  const dirs = new Map(selectTargets(config, query.target).map(([name, { dir }]) => [name, dir]));
  const groups = new Map<string, Group>();
  for (const run of runs) {
    const { target, environment } = run;
    const [dir, key] = [dirs.get(target), `${target}/${environment}`];
    if (dir === undefined || directoryOf(environment) !== directoryOf(query.environment ?? environment)) continue;
    const group = groups.get(key) ?? emptyGroup(dir, run);
    groups.set(key, group);
    group.runs.push(run);
    group.tally.nodes++;
    group.tally.current += Number(isCurrent(run, group));
    group.tally.failed += Number(run.outcome !== 'ok');
  }
  return [...groups.values()].sort((a, b) => b.runs.length - a.runs.length);
}

function emptyGroup(dir: string, { target, environment }: LastRun): Group {
  const live = findLive(dir, environment);
  const tally = { target, environment, commit: live?.commit ?? null, nodes: 0, current: 0, failed: 0 };
  return { tally, content: live && contentOf(live.layers), runs: [] };
}

function isCurrent({ content }: LastRun, group: Group): boolean {
  return content !== undefined && content === group.content;
}

/** `details` adds text that can quote secrets. */
export function listNodes(config: Config, runs: readonly LastRun[], query: Query, details: boolean): NodeList {
  const groups = groupRuns(config, runs, query);
  // A mistyped name must not pass for an environment without nodes.
  if (groups.length === 0 && query.environment !== undefined) findEnvironment(config, query.environment, query.target);
  return { nodes: rowsOf(groups, details), environments: groups.map(({ tally }) => tally) };
}

/** By name. */
export function rowsOf(groups: readonly Group[], details: boolean): NodeRow[] {
  const rowOf = (run: LastRun, group: Group): NodeRow => ({
    name: run.name,
    target: run.target,
    environment: run.environment,
    commit: run.commit ?? null,
    inferred: run.inferred,
    status: run.outcome === 'ok' ? 'ok' : 'failed',
    current: isCurrent(run, group),
    time: new Date(run.time).toISOString(),
    reason: reasonOf(run),
    detail: details ? run.detail : undefined,
    master: run.master,
  });
  return groups.flatMap((group) => group.runs.map((run) => rowOf(run, group))).sort((a, b) => byText(a.name, b.name));
}

function reasonOf({ outcome, failures }: LastRun): string | undefined {
  if (outcome === 'not_compiled') return 'Its code did not compile.';
  if (outcome === 'cached') return 'It got no new catalog, and ran its cached one.';
  if (outcome === 'ok') return undefined;
  return failures === 0 ? 'The run failed.' : `${failures} of its resources or states failed.`;
}

/** Such as `412 of 500 on 9fceb02, 3 failed`. */
export function describeTally({ commit, nodes, current, failed }: Tally): string {
  const on =
    commit === null ? `${nodes} on code that is not deployed` : `${current} of ${nodes} on ${commit.slice(0, 7)}`;
  return `${on}, ${failed} failed`;
}
