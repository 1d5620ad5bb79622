import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Config, TargetConfig } from '../../config/schema.js';
import { createEngine } from '../../engine/create.js';
import { directoryOf } from '../../plan/naming.js';
import type { Run } from '../../sync/run.js';
import { listFolder } from '../../system/files.js';
import { compareTrees, type Difference } from './compare.js';

export interface TriedEnvironment {
  readonly target: string;
  readonly name: string;
  /** `new` has no folder in `dir` yet; `untouched` is a folder there that no branch becomes. */
  readonly status: 'same' | 'different' | 'new' | 'untouched' | 'failed' | 'held';
  readonly files: readonly Difference[];
}

/** What acts on the world, or runs a program of the site's. */
const hooks = {
  ...{ config_file: undefined, restart: undefined, health: undefined, flush: undefined, validate: [], after: [] },
  ...{ owner: undefined, group: undefined, generate_types: false },
};

/** Builds every environment in `folder`, and compares each with what is in the target's `dir`. */
export async function trial(
  config: Config,
  folder: string,
  only?: string,
): Promise<{ run: Run; environments: TriedEnvironment[] }> {
  const built = (target: string): string => join(folder, 'targets', target);
  const targets = Object.entries(config.targets).map(([name, target]) => {
    const aside = { ...target, ...hooks, dir: built(name), cachedir: join(folder, 'cache') };
    return [name, aside as TargetConfig] as const;
  });
  // No part is started, so nothing is announced, applied or sent to a fleet.
  const engine = createEngine({ ...config, state_dir: join(folder, 'state'), targets: Object.fromEntries(targets) });
  const stop = (): void => void engine.close();
  process.once('SIGINT', stop).once('SIGTERM', stop);
  let run: Run;
  try {
    run = await engine.request({ trigger: 'cli', target: only }).done;
  } finally {
    process.off('SIGINT', stop).off('SIGTERM', stop);
    await engine.close();
  }

  const environments = run.targets.flatMap((target): TriedEnvironment[] => {
    const dir = config.targets[target]?.dir ?? '';
    const results = run.environments.filter((environment) => environment.target === target);
    const tried = results.map(({ name, action }): TriedEnvironment => {
      const [old, next] = [join(dir, directoryOf(name)), join(built(target), directoryOf(name))];
      if (action === 'failed' || action === 'held') return { target, name, status: action, files: [] };
      if (!existsSync(old)) return { target, name, status: 'new', files: [] };
      const files = [...compareTrees(old, next)];
      return { target, name, status: files.length > 0 ? 'different' : 'same', files };
    });
    const others = listFolder(dir).filter(
      (name) => name[0] !== '.' && !results.some((one) => directoryOf(one.name) === name),
    );
    return [...tried, ...others.map((name) => ({ target, name, status: 'untouched' as const, files: [] }))];
  });
  return { run, environments };
}
