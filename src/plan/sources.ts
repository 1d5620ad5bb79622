import type { SourceConfig } from '../config/sections/source.js';
import type { LayerInfo } from './layer.js';
import type { Naming } from './naming.js';
import { passes, type Filter } from './patterns.js';
import type { Refs } from './refs.js';

export interface SourceState {
  readonly config: SourceConfig;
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

export function takesTag({ tags }: SourceConfig, tag: string): boolean {
  return typeof tags === 'boolean' ? tags : passes(tags, tag);
}
