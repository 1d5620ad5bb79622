import { readFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { UsageError } from '../errors.js';
import { digest } from '../system/digest.js';
import { parseJson, writeAtomically } from '../system/files.js';
import type { Config } from './schema.js';

// Loading the YAML parser and the schema takes longer than all else that `status` does. So each run leaves in
// `state_dir` the little that `status` needs, under a digest of the config file that it came from.

export const defaultStateDir = '/var/lib/gitroots';

/** Where a config keeps things. */
export interface Outline {
  readonly state_dir: string;
  readonly targets: Readonly<Record<string, { readonly type: string; readonly dir: string }>>;
}

/** All targets, or the one that is named. */
export function selectTargets(config: Outline, only: string | undefined) {
  const all = Object.entries(config.targets);
  const selected = all.filter(([name]) => only === undefined || name === only);
  if (selected.length > 0) return selected;
  throw new UsageError(
    'unknown_target',
    `There is no target "${only}". The config has: ${all.map(([name]) => name).join(', ')}.`,
  );
}

export function digestOfConfig(file: string, text: string): string {
  return digest([resolve(file), text]);
}

export function saveOutline(config: Config): void {
  const targets = Object.fromEntries(
    Object.entries(config.targets).map(([name, { type, dir }]) => [name, { type, dir }]),
  );
  const { state_dir } = config;
  writeAtomically(join(state_dir, 'outline.json'), JSON.stringify({ digest: config.digest, state_dir, targets }));
}

/** `undefined` unless a run has used this very file. Then a wrong guess at `state_dir` costs only time. */
export function readOutline(file: string): Outline | undefined {
  try {
    const text = new TextDecoder().decode(readFileSync(file));
    const guess = /^state_dir:\s*["']?([^\s"']+)/m.exec(text)?.[1] ?? defaultStateDir;
    const saved = parseJson<Outline & { digest: string }>(
      readFileSync(resolve(dirname(file), guess, 'outline.json'), 'utf8'),
    );
    return saved?.digest === digestOfConfig(file, text) ? saved : undefined;
  } catch {
    return undefined;
  }
}
