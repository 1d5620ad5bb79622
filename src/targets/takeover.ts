import type { TargetConfig } from '../config/schema.js';
import type { Imported } from './print-import.js';

/** What `setup` knows of a kind of master, and of the tools that deploy to it. Nothing here changes anything. */
export interface Takeover<Target extends TargetConfig = TargetConfig> {
  isInstalled(): boolean;
  /** The config file of what deploys to this master today. */
  findOldConfig(): string | undefined;
  /** `secretAt` gives the content of a secret file that the import names and does not fill. */
  importFrom(file: string): Imported & { readonly secretAt: (key: SecretKey) => string | undefined };
  /** The keys that fit a new target to this machine. An `undefined` takes a key out. */
  fitToMachine(target: Target, from: string | undefined): Readonly<Record<string, unknown>>;
  /** The keys that fit a new target to the files of its repository. */
  readonly fitToRepository?: (files: readonly string[], answers: Answers) => Promise<Layout>;
  /** Files whose jobs would destroy the environments. */
  oldJobs?(target: Target): string[];
  /** Folders of the master's that the service user writes in, besides `dir` and that of `config_file`. */
  caches?(target: Target): string[];
  /** Files of the master's that a sync cannot do without. */
  reads?(target: Target): string[];
  /** What is still to be changed in the master's own files. */
  edits(target: Target): Edit[];
  /** What makes the master report its nodes' runs to the daemon at `url`. Throws a `UsageError` if setup cannot add it. */
  reporter(target: Target, url: string): Reporter;
  /** Whether the master would stop serving this environment if its first sync failed. */
  isVital(environment: string): boolean;
  /** Shell commands that hand the target back, once the master's files are restored. */
  wayBack(target: Target): string[];
}

/** `name` is such as `token_file`; `url` is that of its entry in `credentials`, if it has one. */
export interface SecretKey {
  readonly name: string;
  readonly url?: string;
}

export interface Edit {
  readonly path: string;
  readonly text: string;
  /** Follows "In FILE,". */
  readonly summary: string;
  /** A unit that has to read the file before the first sync. Such an edit is harmless, and is never undone. */
  readonly reload?: string;
}

export interface Reporter {
  /** The text of each new file, by its path. */
  readonly files: ReadonlyMap<string, string>;
  /** Where the master looks for its token, and as whom it runs. */
  readonly token: { readonly path: string; readonly user: string };
  readonly edits: readonly Edit[];
  /** The command that makes a running master load all this. */
  readonly reload: readonly string[];
}

export interface Answers {
  readonly states?: readonly string[];
  readonly pillar?: readonly string[];
  /** Gives one of the choices. `flag` is how to answer ahead of time. */
  choose(question: string, choices: readonly string[], flag: string): Promise<string>;
}

export interface Layout {
  readonly target: Readonly<Record<string, unknown>>;
  readonly source: Readonly<Record<string, unknown>>;
  readonly summary: string;
}
