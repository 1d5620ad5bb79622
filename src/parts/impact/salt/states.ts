import { z } from 'zod';
import { some } from '../../../targets/finding.js';
import type { Compiled, Declared } from '../compiler.js';

const values = z.record(z.string(), z.unknown());
const state = z.object({
  type: z.string(),
  id: z.coerce.string(),
  parameters: values,
  content: values,
});
const answer = z.object({
  status: z.enum(['ok', 'failed', 'unchecked']),
  errors: z.array(z.coerce.string()).default([]),
  notes: z.array(z.string()),
  calls: z.array(z.string()),
  states: z.array(state).default([]),
  pillar: z.unknown().optional(),
  environments: z.array(z.string()),
});

/** Reads a line of salt_compile.py. `always` are notes for every minion. */
export function answerShape(always: readonly string[], isSandboxed: boolean): z.ZodType<Compiled> {
  return answer.transform(({ status, errors, notes, calls, states, pillar, environments }) => {
    const others = environments.filter((name) => name !== 'base');
    const advice = status === 'unchecked' && isSandboxed ? [sandboxAdvice] : [];
    return {
      status,
      ...(status !== 'ok' && { reason: [...new Set(errors.map(withoutQuote)), ...advice].join('\n') }),
      notes: [
        ...always,
        ...notes,
        ...(calls.length > 0 ? [`It calls ${some(calls)}, which may answer otherwise on the minion.`] : []),
        ...(others.length > 0 ? [`It uses states or files of ${some(others)}.`] : []),
      ],
      declared: merge(states),
      data: pillar,
      isFleeting: others.length > 0,
    };
  });
}

const sandboxAdvice =
  'The sandbox has no network, and only the files that the master\'s config and "impact.read" name.';

/** Below its first lines, Salt quotes the rendered file, with pillar in it. */
function withoutQuote(error: string): string {
  const [first = '', ...rest] = error.replace(/ render error:\n/, ' ').split('\n');
  return [first, ...rest.filter((line) => line.startsWith('found conflicting ID'))].join(': ');
}

/** `names` makes several chunks of one state. They count as one, as a name is a value and may hold a password. */
function merge(states: readonly z.output<typeof state>[]): Declared[] {
  const merged = new Map<string, { type: string; title: string; lists: Map<string, Map<string, unknown>> }>();
  for (const { type, id, parameters, content } of states) {
    const key = JSON.stringify([type, id]);
    const one = merged.get(key) ?? { type, title: id, lists: new Map<string, Map<string, unknown>>() };
    merged.set(key, one);
    const pointedAt = Object.entries(content).map(([name, value]) => [`content of ${name}`, value] as const);
    for (const [name, value] of [...Object.entries(parameters), ...pointedAt])
      one.lists.set(name, (one.lists.get(name) ?? new Map<string, unknown>()).set(JSON.stringify(value), value));
  }
  return [...merged.values()].map(({ type, title, lists }) => {
    const entries = [...lists].map(([name, list]) => [
      name,
      list.size > 1 ? [...list.values()] : [...list.values()][0],
    ]);
    return { type, title, parameters: Object.fromEntries(entries) as Declared['parameters'] };
  });
}
