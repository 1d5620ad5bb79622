import { dirname, join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { LayerInfo } from '../../plan/layer.js';
import { directoryOf } from '../../plan/naming.js';
import { makeFolder, readJson, writeAtomically } from '../../system/files.js';
import { locked, type Context } from '../context.js';

/** What one environment's sources pointed at, at one time. */
export interface Tip {
  readonly layers: readonly LayerInfo[];
  /** When it was first seen, in milliseconds since 1970. */
  readonly seenAt: number;
}

/** What waits for CI in one environment. If it is lost, the environment only waits longer. */
export interface Line {
  /** Oldest first. */
  readonly tips: readonly Tip[];
  /** The last commits that an admin has let through. */
  readonly skipped: readonly string[];
  /** The run that added to them last. */
  readonly skippedIn?: string;
}

/** Gives the line as `change` leaves it. A dry run saves nothing. */
export async function changeLine(environment: string, context: Context, change: (line: Line) => Line): Promise<Line> {
  const file = join(context.target.store.stateFolder, 'ci', directoryOf(environment));
  const read = (): Line => readJson<Line>(file) ?? { tips: [], skipped: [] };
  const before = read();
  const after = change(before);
  if (context.cause.isDryRun || isDeepStrictEqual(before, after)) return after;
  return locked(context, () => {
    const line = change(read());
    makeFolder(dirname(file), { mode: 0o700 });
    writeAtomically(file, JSON.stringify(line));
    return line;
  });
}
