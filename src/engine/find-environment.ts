import type { Config } from '../config/schema.js';
import { selectTargets } from '../config/select-targets.js';
import { UsageError } from '../system/errors.js';
import { directoryOf } from '../plan/naming.js';
import { isSafeName } from '../plan/paths.js';
import { checkFormat, readHistory, readLive, readPins, storePath, type HistoryEntry } from '../store/index.js';

export interface Found {
  readonly target: string;
  readonly environment: string;
  readonly history: HistoryEntry[];
}

/** An environment that is or was live, by its name or its directory's. */
export function findEnvironment(config: Config, name: string, only: string | undefined): Found {
  const directory = directoryOf(name);
  const candidates = isSafeName(directory) && Buffer.byteLength(directory) <= 255 ? selectTargets(config, only) : [];
  const found = candidates.flatMap(([target, { dir }]): Found[] => {
    checkFormat(storePath(dir));
    const live = [...readLive(dir).values()].find(({ environment }) => directoryOf(environment) === directory);
    const pinned = [...readPins(config, target).keys()].find((environment) => directoryOf(environment) === directory);
    const history = readHistory(dir, name, live);
    return pinned !== undefined || history.length > 0
      ? [{ target, environment: live?.environment ?? pinned ?? history[0]?.environment ?? name, history }]
      : [];
  });
  const [first, second] = found;
  if (first === undefined)
    throw new UsageError('unknown_environment', `There is no environment "${name}". "gitroots status" lists them.`);
  if (second === undefined) return first;
  throw new UsageError(
    'ambiguous_environment',
    `"${name}" is in ${found.map(({ target }) => target).join(' and ')}. Pick one with --target.`,
  );
}
