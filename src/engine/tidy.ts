import { statSync } from 'node:fs';
import { join } from 'node:path';
import type { Config } from '../config/schema.js';
import type { Mirrors } from '../git/mirrors.js';
import { readPins, retainedGenerations } from '../store/index.js';
import { ifExists, writeAtomically } from '../system/files.js';
import { tidyFindings } from '../sync/checks/findings.js';
import type { Target } from '../sync/target.js';

const dayMs = 86_400_000;

/** Bounds what `state_dir` holds: mirrors and the masters' downloads. What a rollback or a pin needs stays. */
export async function tidyState(
  config: Config,
  targets: readonly Target[],
  mirrors: Mirrors,
  signal: AbortSignal,
): Promise<void> {
  const layers = targets.flatMap(({ name, store }) =>
    [...retainedGenerations(store), ...readPins(config, name).values()].flatMap((one) => one.layers),
  );
  const retained = new Map(targets.flatMap(({ sources }) => sources.map(({ remote }) => [remote, new Set<string>()])));
  for (const { remote, commit } of layers) {
    if (remote !== undefined && commit !== undefined)
      retained.set(remote, (retained.get(remote) ?? new Set<string>()).add(commit));
  }
  writeAtomically(join(config.state_dir, 'tidied'), '');
  for (const { store } of targets) tidyFindings(store, retainedGenerations(store));
  for (const { master } of targets) await master.tidy?.(layers);
  await mirrors.tidy(retained, signal);
}

/** For a site that has no daemon to sweep it. */
export function isTidyDue({ state_dir }: Config): boolean {
  const since = ['tidied', 'format']
    .map((name) => ifExists(() => statSync(join(state_dir, name)).mtimeMs))
    .find(Boolean);
  return since !== undefined && Math.abs(Date.now() - since) > dayMs;
}
