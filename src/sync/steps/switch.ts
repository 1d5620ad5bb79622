import { lstatSync } from 'node:fs';
import { Failure } from '../../system/errors.js';
import { directoryOf } from '../../plan/naming.js';
import { changes } from '../../plan/paths.js';
import { moveAside } from '../../store/aside.js';
import { linkPath, switchTo, type Staged } from '../../store/generations.js';
import type { Generation } from '../../store/generation.js';
import type { RunState } from '../run-state.js';

/** Salt resolves the link anew for each chunk of this size. */
const saltChunk = 1024 * 1024;

/** Throws if something that is not ours has the environment's name, unless it may be moved aside. */
export function checkWay(run: RunState, environment: string): 'clear' | 'adopted' | 'edited' {
  const { occupants, told } = run.ledger();
  const path = linkPath(run.target.store, environment);
  const occupant = occupants.get(directoryOf(environment));
  // It may have appeared since the run began.
  const stats = lstatSync(path, { throwIfNoEntry: false });
  if (stats === undefined || (stats.isSymbolicLink() && occupant !== undefined && occupant.kind !== 'foreign'))
    return 'clear';
  if (stats.isSymbolicLink() && told.environments.get(environment)) return 'edited';
  if (run.hints.some(({ adopt }) => adopt)) return 'adopted';
  throw new Failure('not_ours', `${path} was not made by gitroots. Run "gitroots sync --adopt" to move it aside.`);
}

/** Makes a sealed generation live, and gives the one that it has replaced. */
export function switchOne(run: RunState, staged: Staged): Generation | undefined {
  const { store } = run.target;
  const { generation } = staged;
  const { environment } = generation;
  const { occupants, live } = run.ledger();
  const directory = directoryOf(environment);
  const way = checkWay(run, environment);
  if (way !== 'clear') {
    const kept = moveAside(store, way, run.request.id, directory, linkPath(store, environment));
    run.report.warn({
      code: way === 'adopted' ? 'adopted' : 'drift_repaired',
      message: `What was in its place is now at ${kept}.`,
      environment,
    });
  }
  switchTo(store, generation);

  const before = occupants.get(directory);
  const old = before?.kind === 'live' ? before.generation : undefined;
  if (old) live.delete(old.environment);
  live.set(environment, generation);
  occupants.set(directory, { kind: 'live', generation });
  run.switched.push(staged);
  return old;
}

export function warnOfLargeFiles(
  { target, report }: RunState,
  old: Generation | undefined,
  { generation, manifest }: Staged,
): void {
  const { catalog } = target.store;
  const oldManifest = target.config.type === 'salt' && old && catalog.manifest(old.manifest);
  if (!oldManifest) return;
  for (const { path, before, after } of changes(oldManifest, manifest)) {
    if (before?.kind !== 'file' || after?.kind !== 'file' || before.id === after.id) continue;
    if ([before, after].every(({ id }) => (catalog.stamp(id)?.size ?? 0) <= saltChunk)) continue;
    const advice =
      'A minion that was fetching it just now may have parts of both versions: give each version a name of its own.';
    report.warn({
      code: 'large_file_changed',
      message: `"${path}" is over 1 MiB and has changed. ${advice}`,
      environment: generation.environment,
    });
  }
}
