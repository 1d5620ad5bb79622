import type { Problem } from '../system/errors.js';
import type { Store } from './store.js';
import { readTwin, twinTexts, type Home } from './twin-file.js';

/** What the master was last told. Whatever on disk differs from it is pending, so a killed run loses nothing. */
export interface MasterDraft {
  /** The generation that it knows of, by environment. Empty text marks one whose link is about to go. */
  readonly environments: Map<string, string>;
  /** The same, for `after` commands. */
  readonly announced: Map<string, string>;
  /** Replaced generations, oldest first. */
  readonly released: Map<string, Released>;
  /** Environments whose branch is gone. They go once the master has a config file without them. */
  leaving: readonly string[];
  configFile?: string | undefined;
  /** Digests of the config file: what we last wrote, and during a write also what was there before. */
  written: readonly string[];
  /** The digest of a config file that the master did not come back from. */
  rejected?: string | undefined;
  /** Whether the master has ever started with a config file of ours. */
  configured?: boolean;
  restart?: PendingRestart | undefined;
  restartedAt?: number | undefined;
  flushFailures?: number | undefined;
  /** Whether generations were removed since content was last collected. */
  garbage?: boolean;
}

export type MasterState = {
  readonly [Key in keyof MasterDraft]: MasterDraft[Key] extends Map<infer K, infer V>
    ? ReadonlyMap<K, V>
    : MasterDraft[Key];
};

/** Its grace began at this time and this uptime of the machine, both in milliseconds. */
export type Released = readonly [environment: string, at: number, fingerprint: string, uptime?: number];

/** Times are in milliseconds. */
export interface PendingRestart {
  /** Whether the master may still be reading replaced generations. */
  readonly forCode: boolean;
  /** The digest of the config that the master runs with, if that is known. Returning to it cancels the restart. */
  readonly loaded?: string | undefined;
  readonly since: number;
  /** It rises with each change, so a restart can tell whether one came while it ran. */
  readonly changedAt: number;
  readonly failures: number;
  readonly problem?: Problem | undefined;
}

type Stored = {
  [Key in keyof MasterDraft]: MasterDraft[Key] extends Map<infer K, infer V> ? [K, V][] : MasterDraft[Key];
};

const fileName = 'told.json';
const lastRead = new WeakMap<Home, { readonly texts: readonly unknown[]; readonly state: MasterState }>();

export function readMasterState(home: Home): MasterState {
  const texts = twinTexts(home, fileName);
  const last = lastRead.get(home);
  if (last?.texts.every((text, at) => text === texts[at])) return last.state;
  const state = draftOf(readTwin<Stored>(home, fileName, { texts }).value);
  lastRead.set(home, { texts, state });
  return state;
}

export interface SaveOptions {
  /** Whether it has to survive a power cut. */
  readonly durable?: boolean;
}

/** Takes the lock, and saves what `change` has changed. */
export function updateMasterState<T>(
  store: Store,
  change: (state: MasterDraft) => T,
  { signal, ...options }: SaveOptions & { readonly signal: AbortSignal },
): Promise<T> {
  return store.lock.run(() => changeMasterState(store, change, options), signal);
}

/** Under the lock. A lost copy of the file is written again. */
export function changeMasterState<T>(home: Home, change: (state: MasterDraft) => T, options: SaveOptions = {}): T {
  const twin = readTwin<Stored>(home, fileName);
  const state = draftOf(twin.value);
  const before = JSON.stringify(flatten(state));
  const result = change(state);
  const value = flatten(state);
  if (twin.needsMending || options.durable || JSON.stringify(value) !== before) twin.save(value, options);
  return result;
}

export function requireRestart(state: MasterDraft, forCode: boolean, loaded?: string): void {
  const now = Date.now();
  state.restart = {
    since: now,
    failures: 0,
    ...state.restart,
    loaded,
    changedAt: Math.max(now, (state.restart?.changedAt ?? 0) + 1),
    forCode: forCode || state.restart?.forCode === true,
  };
}

function draftOf(stored: Stored | undefined): MasterDraft {
  return {
    leaving: [],
    written: [],
    ...stored,
    environments: new Map(stored?.environments),
    announced: new Map(stored?.announced),
    released: new Map(stored?.released),
  };
}

function flatten(state: MasterDraft): Stored {
  return {
    ...state,
    environments: [...state.environments],
    announced: [...state.announced],
    released: [...state.released],
  };
}
