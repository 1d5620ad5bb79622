import type { Config } from '../config/schema.js';
import type { Route } from '../http/route.js';
import type { Engine } from './engine.js';
import type { Run } from '../sync/run.js';

/** Starting a part is cheap: it waits for no network, and loads its libraries only once configured or used. */
export type StartPart = (context: PartContext) => Part | Promise<Part>;

export interface PartContext {
  /** `engine.config` is always the config in force. */
  readonly engine: Engine;
  readonly log: Log;
  /** In `command` mode, the process ends after one run. */
  readonly mode: 'daemon' | 'command';
  /** The parts that have started so far, for `shared` and `claim`. */
  readonly parts?: readonly Part[];
}

/** Secrets that were read through `readSecret` are masked in the message and the fields. */
export type Log = Readonly<Record<'debug' | 'info' | 'warn' | 'error', (message: string, fields?: object) => void>>;

/** What an optional part adds to the core. */
export interface Part {
  /** The same whatever the config says: a route that is not configured refuses, and names the key. */
  readonly routes?: readonly Route[];
  /** More fields for `/status`. */
  status?(): object | Promise<object>;
  /** For the status page, which asks every few seconds while it is open. */
  tables?(): readonly Table[] | Promise<readonly Table[]>;
  /** For the status page, once somebody opens this environment's details. */
  environmentTables?(target: string, environment: string): readonly Table[] | Promise<readonly Table[]>;
  /** For `/metrics`. */
  gauges?(): readonly Gauge[];
  /** What a fleet is to carry to this part on the other masters. */
  readonly shared?: Shared;
  /** Whether this master is the one of its fleet to do `deed`. Without it, there is no fleet. */
  claim?(deed: string): Promise<boolean>;
  /**
   * For `/sync?wait=true&fleet=true`, after the run here; its result becomes the answer's `fleet`, and one that is not
   * `ok` makes the status 500. It keeps a time limit of its own. Without it, or on `undefined`, there is no fleet.
   */
  awaitFleet?(run: Run, signal: AbortSignal): Promise<{ readonly ok: boolean } | undefined>;
  /** Before a reload. Throwing, say for an unreadable secret, keeps the last good config in force everywhere. */
  checkConfig?(config: Config): void | Promise<void>;
  /** After a reload, which a changed secret file causes too. */
  reload?(): void | Promise<void>;
  /** After the last run. Finishes what is pending within a few seconds, and leaves nothing that keeps Node running. */
  stop?(): void | Promise<void>;
}

export interface Gauge {
  /** Without `gitroots_`. */
  readonly name: string;
  readonly help: string;
  /** Its label, where there is a value for each target. */
  readonly target?: string;
  readonly value: number;
}

/** Pages of plain data, each well under a megabyte. A master's page replaces its earlier one of the same key. */
export interface Shared {
  readonly name: string;
  /** Asked every few seconds for the pages that have changed, by key. With `all`, for every page. */
  readonly offer: (all: boolean) => ReadonlyMap<string, unknown>;
  /** Another master's page, unchecked. The same one may come again. */
  readonly take: (master: string, page: unknown) => Promise<void>;
}

/** Shown as text, never as markup. The page's filter works on the rows. */
export interface Table {
  readonly title: string;
  /** A line below the title. */
  readonly note?: Cell;
  readonly columns: readonly string[];
  readonly rows: readonly (readonly Cell[])[];
}

export type Cell = string | { readonly text: string; readonly tone: 'good' | 'warn' | 'bad' | 'muted' | 'code' };
