import type { LayerInfo } from '../plan/layer.js';
import type { File, Folder } from '../plan/manifest.js';

/** A master's part of the built-in checks: its parser, and which files are code to it. */
export interface Checks {
  readonly isEnforced: boolean;
  /** Whose parser it is: "Salt". */
  readonly product: string;
  /** The config key that names the parser's interpreter. */
  readonly key: string;
  /** It starts no program. */
  findInterpreter(): string | undefined;
  /** What the interpreter is to run. */
  script(): readonly [script: string, ...args: string[]];
  /** Gives a function that says how the master would read the file at a path in this tree, if it would. */
  readerOf(tree: Tree): Promise<(path: string) => Reading | undefined | Promise<Reading | undefined>>;
}

export interface Tree {
  readonly manifest: Folder;
  readonly layers: readonly LayerInfo[];
  /** Gives `undefined` if the file is gone, or has been edited by hand. */
  read(path: string, file: File): Promise<Buffer | undefined>;
}

/** With a file's content, it is all that the verdict depends on. */
export interface Reading {
  /** One of the kinds that the parser's script knows. */
  readonly kind: string;
  /** Where the file is, if that bears on the verdict. */
  readonly place?: string;
}

/** The keys that turn the checks on in a config that gitroots writes, if it has found an interpreter. */
export function enforcingKeys(key: string, interpreter: string | undefined): Record<string, string> {
  if (interpreter === undefined) return {};
  // The service may have a shorter PATH than this command.
  const isUsual = /^\/(bin|usr\/bin|opt\/saltstack|opt\/puppetlabs)\//.test(interpreter);
  return { checks: 'enforce', ...(!isUsual && { [key]: interpreter }) };
}
