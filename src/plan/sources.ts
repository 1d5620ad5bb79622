import type { LayerInfo } from './layer.js';
import type { Naming } from './naming.js';
import { passes, type Filter } from './patterns.js';
import type { Refs } from './refs.js';

/** A source as the config gives it. */
export interface SourceRules extends Placement {
  readonly remote: string;
  readonly branches?: Filter;
  readonly tags: boolean | Filter;
  readonly fallback?: string;
  readonly optional?: boolean;
  readonly environments?: boolean;
  readonly applies_to?: Filter;
  readonly base?: string;
  readonly prefix?: string;
  readonly strip_component?: string;
  readonly overrides?: Readonly<Record<string, Partial<Placement>>>;
}

interface Placement {
  readonly ref?: string;
  readonly root: string;
  readonly mount: string;
}

export interface SourceState {
  readonly config: SourceRules;
  /** For messages. */
  readonly name: string;
  /** The public URL. */
  readonly remote: string;
  /** `undefined` if it was never fetched. */
  readonly refs: Refs | undefined;
}

export interface LiveEnvironment {
  readonly name: string;
  readonly branch: string;
  readonly isDefault: boolean;
  /** The first layer's. */
  readonly remote?: string;
  /** With these, every source keeps its base branch when its default changes; without, only the first layer's does. */
  readonly layers?: readonly LayerInfo[];
}

export interface PlanInput {
  readonly sources: readonly SourceState[];
  readonly branches?: Filter;
  readonly naming: Naming;
  readonly live: readonly LiveEnvironment[];
}

export function baseName(prefix: string, naming: Naming): string | undefined {
  return naming.base === undefined ? undefined : naming.name(prefix + naming.base);
}

export function takesTag({ tags }: SourceRules, tag: string): boolean {
  return typeof tags === 'boolean' ? tags : passes(tags, tag);
}
