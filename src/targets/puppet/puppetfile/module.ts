/** One `mod` of a Puppetfile. */
export type Module = ForgeModule | GitModule | LocalModule;

export interface Declared {
  readonly name: string;
  readonly owner?: string;
  readonly line: number;
  /** The `moduledir` that was in force, as typed. */
  readonly moduledir: string;
  readonly installPath?: string;
  readonly excludeSpec?: boolean;
}

export interface ForgeModule extends Declared {
  readonly kind: 'forge';
  readonly owner: string;
  /** Exact, or `latest`. */
  readonly version?: string;
  readonly sha256?: string;
}

export interface GitModule extends Declared {
  readonly kind: 'git';
  readonly remote: string;
  readonly ref?: WantedRef;
  readonly defaultBranch?: string;
  /** Tried before `defaultBranch`. */
  readonly defaultBranchOverride?: string;
  /** g10k's `:fallback`. */
  readonly fallbacks: readonly string[];
  /** g10k's `:ignore_unreachable`. */
  readonly optional: boolean;
}

export interface WantedRef {
  /** What the Puppetfile calls it. As in r10k, any of them may turn out to be a branch, a tag or a commit. */
  readonly kind: 'ref' | 'branch' | 'tag' | 'commit' | 'control_branch';
  readonly name: string;
}

export interface LocalModule extends Declared {
  readonly kind: 'local';
}

export function isVersion(text: string): boolean {
  return /^(0|[1-9]\d*)\.(0|[1-9]\d*)\.(0|[1-9]\d*)(-[0-9A-Za-z.-]+)?(\+[0-9A-Za-z.-]+)?$/.test(text);
}
