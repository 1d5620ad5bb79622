import type { Config } from '../../config/schema.js';
import { commitsBetween } from '../../git/log.js';
import type { LayerInfo } from '../../plan/layer.js';
import type { Move } from '../../plan/moved.js';
import { directoryOf } from '../../plan/naming.js';
import { readSnapshot } from '../../store/index.js';
import type { Context } from '../../sync/context.js';
import { repositoryOf } from '../../sync/layers.js';
import { findMoves } from '../../sync/moves.js';
import { UsageError } from '../../system/errors.js';
import { findEnvironment, type Found } from '../find-environment.js';
import { findVersion, previousIn, type Version } from '../find-version.js';
import { inspect } from '../inspect.js';
import { changedFiles } from './files.js';
import type { Diff, DiffOptions } from './shape.js';

/** Of each source. */
const mostCommits = 500;

/** Compares two versions of an environment. It changes nothing, and asks no remote about what is still kept. */
export async function diff(config: Config, name: string, options: DiffOptions): Promise<Diff> {
  const found = findEnvironment(config, name, options.target);
  return inspect(config, found.target, (context) => compare(context, found, options));
}

async function compare(context: Context, found: Found, options: DiffOptions): Promise<Diff> {
  const [from, to] = await findSides(context, found, options);
  const layers = await findMoves(context, from.layers, to.layers);
  const logs = await Promise.all(
    layers.filter(({ kind }) => kind === 'source').map((move) => logOf(context, move, to.layers)),
  );
  return {
    target: found.target,
    from: describe(from),
    to: describe(to),
    commits: logs.flatMap((log) => log?.slice(0, mostCommits) ?? []),
    commits_complete: logs.every((log) => log !== undefined && log.length <= mostCommits),
    layers,
    files: await changedFiles(context, from, to, options.patch ?? false),
  };
}

/** A side that is left out is what is live. With both left out, `from` is the previous generation. */
async function findSides(context: Context, { environment, history }: Found, { from, to }: DiffOptions) {
  const { store } = context.target;
  const find = async (wanted: string | undefined): Promise<Version> => {
    const live = [...readSnapshot(store).live.values()].find(
      (one) => one.environment === (wanted ?? environment) || directoryOf(one.environment) === wanted,
    );
    if (live) return { ...live, generation: live.id };
    if (wanted !== undefined) return findVersion(context, environment, history, wanted);
    throw new UsageError('not_live', `${environment} is not live. Name both sides, with --from and --to.`);
  };
  if (from !== undefined || to !== undefined) return [await find(from), await find(to)] as const;
  const [previous, live] = [previousIn(history), await find(undefined)];
  if (previous) return [previous, live] as const;
  throw new UsageError(
    'no_previous',
    `${environment} has no earlier generation. Name what to compare it with, by --from.`,
  );
}

async function logOf(context: Context, { name, from, to }: Move, layers: readonly LayerInfo[]) {
  const layer = layers.find((one) => one.name === name && one.commit === to);
  if (layer === undefined || from === null || to === null) return [];
  const log = await commitsBetween(
    repositoryOf(context, layer, layers).gitDir,
    from,
    to,
    mostCommits + 1,
    context.signal,
  );
  return log?.map((one) => ({ ...one, source: name }));
}

function describe({ environment, generation, layers }: Version): Diff['from'] {
  return { environment, generation: generation ?? null, commit: layers[0]?.commit ?? '' };
}
