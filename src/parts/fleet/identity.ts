import type { FleetConfig } from '../../config/sections/fleet.js';

/** Who this process is in its fleet. */
export interface Identity {
  readonly fleet: FleetConfig;
  /** Tells a node's daemon from its commands, and from another machine that has the same name by mistake. */
  readonly process: string;
}

/** The time between signs of life. Several may be lost before a node counts as silent. */
export function beatMs(fleet: FleetConfig): number {
  return Math.min(5000, (fleet.node_timeout * 1000) / 6);
}
