import type { RunContext } from '../master.js';

/** Makes a memo whose entries last as long as their run. */
export function oncePerRun<T extends object>(): (context: RunContext, key: string, make: () => T) => T {
  const runs = new WeakMap<RunContext, Map<string, T>>();
  return (context, key, make) => {
    const values = runs.get(context) ?? new Map<string, T>();
    const value = values.get(key) ?? make();
    runs.set(context, values.set(key, value));
    return value;
  };
}
