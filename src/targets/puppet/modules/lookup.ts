import type { LayerInfo } from '../../../plan/layer.js';
import type { Environment, RunContext } from '../../master.js';
import type { Module } from '../puppetfile/module.js';
import type { FoundPuppetfile } from './find-puppetfile.js';

/** One environment's search for its modules. */
export interface Lookup {
  readonly environment: Environment;
  readonly puppetfile: FoundPuppetfile;
  readonly context: RunContext;
  /** The layers that are live in it. */
  readonly live: readonly LayerInfo[];
  /** Whether its control commit is not the live one. */
  readonly isNewCommit: boolean;
  /** By `performance.now()`. */
  readonly startedAt: number;
  /** A module as the live commit's Puppetfile names it. */
  liveModule(name: string): Promise<Module | undefined>;
  warn(module: Module, error: unknown): void;
  /** Fails the run, but not the environment. */
  fail(module: Module, error: unknown): void;
}

/** Where a module's content comes from. */
export type ModuleOrigin = Pick<LayerInfo, 'kind' | 'remote' | 'ref' | 'commit' | 'version' | 'detail'>;
