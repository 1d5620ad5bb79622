import { join } from 'node:path';
import type { Config } from '../../config/schema.js';
import { readJson, readText, writeAtomically } from '../../system/files.js';
import type { Instance } from './graph.js';
import type { StackResult } from './result.js';

/** The last try at an instance, and what it was tried with. One that was cut short stays `started`. */
export interface Attempt {
  readonly result: StackResult;
  readonly files: string;
  readonly inputs: string;
}

export type Place = 'state' | 'work' | 'inputs.json' | 'outputs.json' | 'attempt.json' | 'last.log';

export function placeOf(config: Config, instance: Instance, place?: Place): string {
  return join(config.state_dir, 'stacks', instance.id, place ?? '');
}

/** One for all of a stack's environments. No stack's name starts with a dot. */
export function lockOf(config: Config, instance: Instance): string {
  return join(config.state_dir, 'stacks', `.${instance.name}.lock`);
}

export function readAttempt(config: Config, instance: Instance): Attempt | undefined {
  return readJson<Attempt>(placeOf(config, instance, 'attempt.json'));
}

/** The JSON text from its last good apply, if it has had one. */
export function readOutputs(config: Config, instance: Instance | undefined): string | undefined {
  return instance && readText(placeOf(config, instance, 'outputs.json'));
}

export function writePrivate(config: Config, instance: Instance, place: Place, content: string): void {
  writeAtomically(placeOf(config, instance, place), content, { mode: 0o600, durable: place !== 'last.log' });
}
