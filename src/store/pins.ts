import type { Config } from '../config/schema.js';
import type { LayerInfo } from '../plan/layer.js';
import { homeOf, readTwin, type Home } from './twin-file.js';

/** Holds an environment at fixed layers. It names commits and versions only, so any node can build it. */
export interface Pin {
  readonly branch: string;
  readonly commit: string;
  readonly layers: readonly LayerInfo[];
  readonly pinned_at: string;
}

export const pinsName = 'pins.json';
type Stored = readonly (readonly [environment: string, pin: Pin])[];

/** A target's pins, by environment. */
export function readPins(config: Config, target: string): Map<string, Pin> {
  const dir = config.targets[target]?.dir;
  return new Map(
    dir === undefined ? [] : readTwin<Stored>(homeOf(config.state_dir, dir), pinsName, { precious: true }).value,
  );
}

export interface Pins {
  readonly all: ReadonlyMap<string, Pin>;
  set(environment: string, pin: Pin | undefined): void;
}

/** For the holder of the lock. With `mend`, a lost copy is written again. */
export function openPins(home: Home, mend: boolean): Pins {
  const twin = readTwin<Stored>(home, pinsName, { precious: true });
  const all = new Map(twin.value);
  if (mend && twin.needsMending) twin.save([...all], { durable: true });
  return {
    all,
    set(environment, pin) {
      if (pin === undefined) all.delete(environment);
      else all.set(environment, pin);
      twin.save([...all], { durable: true });
    },
  };
}
