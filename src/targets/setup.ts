import type { Config, TargetConfig } from '../config/schema.js';
import type { Finding } from './finding.js';
import type { Master } from './master.js';
import type { Takeover } from './takeover.js';

/** What `doctor`, `init` and `setup` know of a kind of master. `root` is where `/` is, when looking for the master's files. */
export interface Setup<Target extends TargetConfig = TargetConfig> {
  /** Checks the master's own files. It may run as root, so it must start no program that the config names. */
  checkMaster(target: Target, config: Config, root: string): Promise<Finding[]>;
  /** Checks the target as the user that a sync runs as. */
  checkTarget(target: Target, master: Master): Promise<Finding[]>;
  /** Checks the names of the environments that a sync would leave in `dir`. */
  checkNames?(names: readonly string[]): Iterable<Finding>;
  /** The entry under `targets` in a first config, as YAML. */
  firstTarget(remote: string, root: string): string;
  /** What the operator has to do on the master after `init`. */
  nextSteps?(target: Target): string[];
  readonly takeover: Takeover<Target>;
}
