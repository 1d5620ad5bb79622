import { visibleTo } from '../../config/actor.js';
import type { Config } from '../../config/schema.js';
import { selectTargets } from '../../config/select-targets.js';
import { freezesOf, homeOf } from '../../store/index.js';
import { toProblem } from '../../system/errors.js';
import type { ThawOptions } from '../engine.js';
import { findEnvironment } from '../find-environment.js';
import { readSummary } from '../run-log.js';

/** By target: environments, or `null` for all. */
export type Places = Map<string, (string | null)[]>;

/** What a freeze or a thaw is for. A name that is unknown throws, as a typo must not pass for a freeze. */
export function findPlaces(whole: Config, { environments = [], target: only, by }: ThawOptions): Places {
  const config = visibleTo(whole, by);
  if (environments.length === 0) return new Map(selectTargets(config, only).map(([target]) => [target, [null]]));
  const places: Places = new Map();
  for (const { target, environment } of environments.map((name) => find(config, name, only)))
    places.set(target, [...new Set([...(places.get(target) ?? []), environment])]);
  return places;
}

function find(config: Config, name: string, only: string | undefined): { target: string; environment: string } {
  try {
    return findEnvironment(config, name, only);
  } catch (error) {
    if (toProblem(error).code !== 'unknown_environment') throw error;
    // It has never been live here, but it may be held, or frozen by another master.
    const [first, second] = selectTargets(config, only).filter(([, { dir }]) => {
      const home = homeOf(config.state_dir, dir);
      const isHeld = readSummary(home).troubled.some((one) => one.name === name);
      return isHeld || freezesOf(home).some(({ environment }) => environment === name);
    });
    if (first === undefined || second !== undefined) throw error;
    return { target: first[0], environment: name };
  }
}
