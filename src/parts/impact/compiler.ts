import type { TargetConfig } from '../../config/schema.js';
import type { Folder } from '../../plan/manifest.js';
import type { Generation } from '../../store/index.js';

export type CompiledTarget = Extract<TargetConfig, { type: 'salt' | 'puppet' }>;

/** What the master has cached of one node. */
export interface CachedNode {
  readonly name: string;
  /** Or grains. */
  readonly facts: Readonly<Record<string, unknown>>;
  /** Puppet's trusted facts come from this. */
  readonly certificate?: string | undefined;
}

export interface FactCache {
  /** For messages. */
  readonly folder: string;
  names(): string[];
  read(name: string): Promise<CachedNode | undefined>;
}

/** A generation on disk, staged or live. */
export interface Tree {
  readonly generation: Generation;
  readonly manifest: Folder;
}

/** A resource or a state, with its values in clear. */
export interface Declared {
  readonly type: string;
  readonly title: string;
  readonly parameters: Readonly<Record<string, unknown>>;
  /** The parameters that are marked Sensitive. */
  readonly sensitive?: readonly string[];
}

export interface Compiled {
  readonly status: 'ok' | 'failed' | 'unchecked';
  readonly reason?: string;
  readonly notes?: readonly string[];
  readonly declared?: readonly Declared[];
  /** The data that the code was given, which tells what text is a password. */
  readonly data?: unknown;
  /** Values that are marked Sensitive. */
  readonly sensitive?: readonly string[];
  /** It depends on more than the tree and the facts, so it is not remembered. */
  readonly isFleeting?: boolean;
}

export interface Request {
  readonly tree: Tree;
  /** The environment that the tree is to stand for. */
  readonly as: string;
  readonly nodes: readonly CachedNode[];
  readonly signal: AbortSignal;
  /** A deploy waits for it. */
  readonly isUrgent?: boolean;
  readonly onNode?: () => void;
}

/** All that this part knows of a kind of master. Both ways to compile give one result for each node, in order. */
export interface Compiler {
  /** How many nodes one `compile` should get. */
  readonly batch: number;
  /** With the tree and the facts, all that a result depends on. */
  readonly settings: unknown;
  /** Whether code sees its own environment's name, which is then no difference between two of them. */
  readonly seesName: boolean;
  /** For a live tree. */
  compile(request: Request): Promise<Compiled[]>;
  /** For a staged tree. It need not list the resources. */
  compileStaged(request: Request): Promise<Compiled[]>;
  /** What each node's certificate says of it, as `name=value`. */
  certifiedTraits?(certificates: readonly string[], signal: AbortSignal): Promise<string[][]>;
}
