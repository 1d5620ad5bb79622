import type { Config } from '../config/schema.js';
import type { LayerInfo } from '../plan/layer.js';
import { homeOf, readTwin, type Home, type Twin } from './twin-file.js';

/** Holds an environment at fixed layers. It names commits and versions only, so any node can build it. */
export interface Pin {
  readonly branch: string;
  readonly commit: string;
  readonly layers: readonly LayerInfo[];
  readonly pinned_at: string;
  /** Absent in a pin of release 0.1.0. */
  readonly pinned_by?: string | undefined;
}

const fileName = 'pins.json';
type Stored = readonly (readonly [environment: string, pin: Pin])[];

/** A target's pins, by environment. */
export function readPins(config: Config, target: string): Map<string, Pin> {
  const dir = config.targets[target]?.dir;
  return dir === undefined ? new Map<string, Pin>() : pinsOf(homeOf(config.state_dir, dir));
}

export function pinsOf(home: Home): Map<string, Pin> {
  return new Map(open(home).value);
}

/** Under the lock. Gives the pin that it has replaced. */
export function setPin(home: Home, environment: string, pin: Pin | undefined): Pin | undefined {
  const twin = open(home);
  const pins = new Map(twin.value);
  const before = pins.get(environment);
  if (pin === undefined) pins.delete(environment);
  else pins.set(environment, pin);
  if (pin ?? before) twin.save([...pins], { durable: true });
  return before;
}

/** Under the lock. Writes a lost copy again. */
export function mendPins(home: Home): void {
  const twin = open(home);
  if (twin.needsMending) twin.save(twin.value ?? [], { durable: true });
}

function open(home: Home): Twin<Stored> {
  return readTwin<Stored>(home, fileName, { precious: true });
}
