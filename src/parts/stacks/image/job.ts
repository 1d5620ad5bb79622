import type { ImageConfig } from '../../../config/sections/stacks.js';
import type { Execution } from '../execute.js';

/** Plain data, so that another process can build it. */
export interface ImageJob {
  readonly image: ImageConfig;
  readonly record: ImageRecord;
  /** The folder that is the Puppet or Salt environment. */
  readonly code: string;
  /** The file of its dependencies' outputs. */
  readonly inputs: string;
  readonly variables: Readonly<Record<string, string>>;
  /** The roots within `code`. Without them, the agent is Puppet. */
  readonly salt?: { readonly states: readonly string[]; readonly pillar: readonly string[] };
}

/** What an image is told of its own making. */
export interface ImageRecord {
  readonly stack: string;
  readonly hostname: string;
  readonly target: string;
  readonly environment: string;
  readonly branch: string;
  readonly commit: string;
  readonly generation: string;
}

export type BuildImage = (job: ImageJob, execution: Execution) => Promise<void>;

export const recordFile = '/etc/gitroots-image.json';
