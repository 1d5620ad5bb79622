import type { Problem } from '../system/errors.js';
import { readTwin, type Home } from '../store/twin-file.js';

/** What the master was last told. Whatever on disk differs from it is owed, so a killed run loses nothing. */
export interface Told {
  /** The generation that it knows of, by environment. Empty text marks one whose link is about to go. */
  readonly environments: Map<string, string>;
  /** The same, for `after` commands. */
  readonly announced: Map<string, string>;
  /** Replaced generations, with the time at which their grace began. */
  readonly released: Map<string, readonly [environment: string, at: number, fingerprint: string]>;
  /** Environments that are out of the config file, and go unless the restart fails. */
  leaving: readonly string[];
  configFile?: string | undefined;
  /** Digests of the config file: what we last wrote, and during a write also what was there before. */
  written: readonly string[];
  /** The digest of a config file that the master did not come back from. */
  rejected?: string | undefined;
  /** Whether the master has ever started with a config file of ours. */
  configured?: boolean;
  restart?: OwedRestart | undefined;
  restartedAt?: number | undefined;
  flushFailures?: number | undefined;
  /** Whether generations were removed since content was last collected. */
  garbage?: boolean;
}

/** Times are in milliseconds. */
export interface OwedRestart {
  /** Whether the master may still be reading replaced generations. */
  readonly forCode: boolean;
  readonly since: number;
  readonly changedAt: number;
  readonly failures: number;
  readonly problem?: Problem | undefined;
}

type Stored = { [Key in keyof Told]: Told[Key] extends Map<infer K, infer V> ? [K, V][] : Told[Key] };

export const toldName = 'told.json';

export interface ToldFile {
  readonly told: Told;
  /** Writes only if something has changed. */
  save(options?: { readonly durable?: boolean }): void;
}

export function openTold(home: Home): ToldFile {
  const twin = readTwin<Stored>(home, toldName);
  const stored = twin.value;
  const told: Told = {
    leaving: [],
    written: [],
    ...stored,
    environments: new Map(stored?.environments),
    announced: new Map(stored?.announced),
    released: new Map(stored?.released),
  };
  let saved = twin.needsMending ? '' : JSON.stringify(stored ?? flatten(told));
  return {
    told,
    save(options) {
      const value = flatten(told);
      const text = JSON.stringify(value);
      if (text !== saved) twin.save(value, options);
      saved = text;
    },
  };
}

/** Those that the master knows of, but that are neither live nor removed, with the generation that it knows. */
export function lostEnvironments(told: Told, live: ReadonlyMap<string, unknown>): [string, string][] {
  return [...told.environments].filter(([name, id]) => id !== '' && !live.has(name) && !told.leaving.includes(name));
}

export function backOffMs(failures: number): number {
  return failures === 0 ? 0 : Math.min(1000 * 2 ** failures, 300_000);
}

export function oweRestart(told: Told, forCode: boolean): void {
  const now = Date.now();
  told.restart = {
    since: now,
    failures: 0,
    ...told.restart,
    changedAt: now,
    forCode: forCode || told.restart?.forCode === true,
  };
}

function flatten(told: Told): Stored {
  return {
    ...told,
    environments: [...told.environments],
    announced: [...told.announced],
    released: [...told.released],
  };
}
