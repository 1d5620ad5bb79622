import type { Config } from '../../config/schema.js';
import { targetOf } from '../../config/sections/stacks.js';
import { UsageError, type Problem } from '../../system/errors.js';
import { directoryOf } from '../../plan/naming.js';
import { readGraph, upstreamOf, type Instance } from './graph.js';
import { selectStacks, type Selection } from './selection.js';

export interface Plan {
  /** Each after those that it waits for. */
  readonly steps: readonly Step[];
  /** The targets that lack an environment which a chosen stack needs. */
  readonly unsynced: readonly string[];
  /** Chosen stacks that have no environment at all. */
  readonly warnings: readonly Problem[];
  readonly errors: readonly Problem[];
}

export interface Step {
  readonly instance: Instance;
  /** All steps upstream, also those that it reaches through a stack which was not chosen. */
  readonly after: readonly Instance[];
  /** False for an `on_push` dependant, which follows only if its inputs change. */
  readonly chosen: boolean;
}

/** Throws a `UsageError` if the selection names something that does not exist. */
export function planApply(config: Config, selection: Selection): Plan {
  const names = selectStacks(config, selection);
  const graph = readGraph(config);
  const only = selection.environment === undefined ? undefined : directoryOf(selection.environment);
  const isChosen = ({ name, environment }: Instance): boolean =>
    names.includes(name) && (only === undefined || environment === only);

  const steps = new Map<Instance, Step>();
  for (const instance of graph) {
    const follows = instance.stack.on_push && [...instance.dependencies.values()].some((on) => on && steps.has(on));
    if (!isChosen(instance) && !(follows && instance.generation)) continue;
    const after = upstreamOf(instance).filter((other) => steps.has(other));
    steps.set(instance, { instance, after, chosen: isChosen(instance) });
  }

  const unsynced = new Set(graph.filter((one) => isChosen(one) && !one.generation).map(({ target }) => target));
  const warnings: Problem[] = [];
  const errors: Problem[] = [];
  for (const [name, stack] of Object.entries(config.stacks)) {
    if (!names.includes(name) || graph.some((instance) => instance.name === name)) continue;
    const target = targetOf(config, stack);
    unsynced.add(target);
    const wanted = stack.environment ? `matches ${stack.environment.join(', ')}` : "is the default branch's";
    const message = `${name}: no live environment of ${target} ${wanted}. Run "gitroots sync", and check its name.`;
    // A glob for previews may well match nothing, which must not fail its group.
    const harmless = stack.environment !== undefined && !selection.stacks.includes(name);
    (harmless ? warnings : errors).push({ code: 'not_live', message });
  }
  if (only !== undefined && steps.size === 0 && unsynced.size === 0) {
    throw new UsageError('unknown_environment', `None of these stacks has an environment "${only}".`);
  }
  return { steps: [...steps.values()], unsynced: [...unsynced], warnings, errors };
}
