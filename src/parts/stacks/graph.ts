import type { Config, TargetConfig } from '../../config/schema.js';
import { dependencyNames, isName, targetOf, type StackConfig } from '../../config/sections/stacks.js';
import { directoryOf } from '../../plan/naming.js';
import { matchesAny } from '../../plan/patterns.js';
import { readLive, type Generation } from '../../store/index.js';

/** A stack in one environment: what is applied, and what has state and outputs. */
export interface Instance {
  /** `network/main`. Unique, and a safe relative path. */
  readonly id: string;
  readonly name: string;
  readonly stack: StackConfig;
  readonly target: string;
  readonly master: TargetConfig;
  readonly environment: string;
  /** Absent while the environment is not live. */
  readonly generation: Generation | undefined;
  /** By stack. Absent where none of that stack's environments fits. */
  readonly dependencies: ReadonlyMap<string, Instance | undefined>;
}

/** Every instance, each after its dependencies, and otherwise in the config's order. */
export function readGraph(config: Config): Instance[] {
  const liveByTarget = new Map<string, Generation[]>();
  const byStack = new Map<string, Instance[]>();
  const instancesOf = (name: string): Instance[] => {
    const known = byStack.get(name);
    const stack = config.stacks[name];
    if (known || !stack) return known ?? [];
    const target = targetOf(config, stack);
    const master = config.targets[target];
    if (!master) return [];
    const live = liveByTarget.get(target) ?? [...readLive(master.dir).values()];
    liveByTarget.set(target, live);
    const candidates = dependencyNames(config.stacks, stack).map((other) => [other, instancesOf(other)] as const);
    const instances = environmentsOf(stack, live).map((environment) => ({
      id: `${name}/${environment}`,
      name,
      stack,
      target,
      master,
      environment,
      generation: live.find((generation) => directoryOf(generation.environment) === environment),
      dependencies: new Map(candidates.map(([other, theirs]) => [other, fitting(theirs, environment)])),
    }));
    byStack.set(name, instances);
    return instances;
  };
  for (const name of Object.keys(config.stacks)) instancesOf(name);
  return [...byStack.values()].flat();
}

/** Its dependencies, theirs, and so on. */
export function upstreamOf(instance: Instance): Instance[] {
  const found = new Set([instance]);
  for (const { dependencies } of found) for (const other of dependencies.values()) if (other) found.add(other);
  return [...found].slice(1);
}

/** A name counts even while it is not live, so that a missing `staging` never lets `production` stand in for it. */
function environmentsOf({ environment: wanted }: StackConfig, live: readonly Generation[]): string[] {
  const names = (generations: readonly Generation[]): string[] =>
    generations.map(({ environment }) => directoryOf(environment)).sort();
  if (wanted === undefined) return names(live.filter(({ isDefault }) => isDefault)).slice(0, 1);
  // `feature/*` is meant to match `feature_x`.
  const patterns = wanted.map((pattern) => (pattern.startsWith('/') ? pattern : directoryOf(pattern)));
  return [...new Set([...patterns.filter(isName), ...names(live).filter((name) => matchesAny(patterns, name))])];
}

function fitting(instances: readonly Instance[], environment: string): Instance | undefined {
  return instances.length === 1 ? instances[0] : instances.find((instance) => instance.environment === environment);
}
