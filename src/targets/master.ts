import type { Problem } from '../system/errors.js';
import type { Commit, Repositories } from '../git/repository.js';
import type { Layer, LayerInfo } from '../plan/layer.js';
import type { Folder } from '../plan/manifest.js';
import type { Naming } from '../plan/naming.js';
import type { Generation } from '../store/index.js';

/**
 * All that the pipeline knows of a kind of target. Creating one reads and compiles its template, and throws a
 * `UsageError` if that is broken; it touches nothing else.
 */
export interface Master {
  readonly naming: Naming;
  readonly absoluteLinks: boolean;
  /** Stands for all config and templates that shape a tree. When it changes, each environment is rebuilt. */
  readonly fingerprint: string;
  /**
   * Layers that the sources' content asks for, such as a Puppetfile's modules. Called for each environment that a run
   * looks at, changed or not, so it has to be cheap. Throwing fails that environment alone.
   */
  layers?(environment: Environment, sources: readonly LayerInfo[], context: RunContext): Promise<LayerInfo[]>;
  /** The tree of a layer that is not a git commit. */
  load?(layer: LayerInfo, context: RunContext): Promise<Folder>;
  /** Checks the merged layers and adds generated files. Throwing fails that environment alone. */
  finish?(manifest: Folder, build: Build, context: RunContext): Promise<Folder>;
  /** Paths that `finish` writes anew for every generation. `diff` leaves them out. */
  readonly stamped?: readonly string[];
  /** Why a symlink inside the environment may not lead from one path to the other, if it may not. */
  refuseLink?(from: string, to: string): string | undefined;
  /** Warnings about a switch from one tree to the other. `sizeOf` takes a file's id. */
  reviewChange?(before: Folder, after: Folder, sizeOf: (id: string) => number): Problem[];
  /** Warnings about the modules of what has gone live, as far as `before` did not deserve them too. */
  reviewModules?(before: Deployed | undefined, after: Deployed): Promise<Problem[]>;
  /** The text of `config_file`, already parsed as a check. The default environment comes first, then by name. */
  render?(environments: readonly Environment[]): string;
  /** Code that the master loads from `dir`. It is there before any switch, and before `config_file` names it. */
  readonly modules?: Modules | undefined;
  /** What the master takes from a config file's text. Left out, every byte counts. */
  meaningOf?(text: string): string;
  /** Makes the master see environments that were switched or removed. Throwing leaves that pending. */
  notify(environments: readonly string[], warn: Warn): Promise<Notified>;
  /** Drops what it has cached for layers other than these. */
  tidy?(inUse: readonly LayerInfo[]): Promise<void>;
}

export interface Modules {
  /** Each version has a folder of its own, which stays: the master uses the old one until it restarts. */
  readonly folder: string;
  /** The text of each file, by its path in the folder. */
  readonly files: Readonly<Record<string, string>>;
}

/** `flushed` is reported in the run; `restart` means that nothing less will do. */
export type Notified = 'done' | 'flushed' | 'restart';

export type Warn = (problem: Problem) => void;

export interface Environment {
  readonly name: string;
  readonly branch: string;
  readonly isDefault: boolean;
  /** Given while it is being deployed. */
  readonly isProtected?: boolean;
  /** `<dir>/<directory>`: the link, not the generation. */
  readonly path: string;
}

/** A generation on disk. */
export interface Deployed {
  readonly manifest: Folder;
  readonly path: string;
  /** The path that the master knows its environment by. */
  readonly link: string;
}

/** One object for each environment that a run looks at. */
export interface RunContext {
  readonly repositories: Repositories;
  /** The same for a whole run, so it can key a `WeakMap` of what is done once a run. */
  readonly run: object;
  /** True in a full resync: what floats, such as a module's latest version, is looked up again. */
  readonly refresh: boolean;
  readonly warn: Warn;
  /** Fails the run, but not the environment. */
  readonly fail: Warn;
  readonly live: Generation | undefined;
  readonly signal: AbortSignal;
  /** Set if the environment may go live without news from a remote that is late. A later run then catches up. */
  readonly catchUp?: ((remote: string) => void) | undefined;
}

export interface Build {
  readonly environment: Environment;
  readonly layers: readonly Layer[];
  /** The first layer's commit. */
  readonly commit: Commit;
  readonly startedAt: Date;
  /** The live generation's manifest. Its files may be put into the new one. */
  readonly liveManifest: Folder | undefined;
  /** Calls `use` with a private, writable copy of a manifest, at a path that ends in the environment's directory. */
  withCopy<T>(manifest: Folder, use: (path: string) => Promise<T>): Promise<T>;
}
