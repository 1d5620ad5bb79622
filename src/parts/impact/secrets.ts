import { redact } from '../../system/secrets.js';

const secretName = /pass(?!enger)|pwd|secret|token|credential|(api|access|private|licen[sc]e)_?key|^key$/i;
const shortest = 4;

/** Every text in `value`. With `only`, those below a key that matches it. */
export function textsIn(value: unknown, only?: RegExp): string[] {
  if (typeof value === 'string' || typeof value === 'number') return only ? [] : [String(value)];
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).flatMap(([key, inner]) => textsIn(inner, only?.test(key) ? undefined : only));
}

/** The texts in a node's data that go by a name such as `password` or `api_key`. */
export function passwordsIn(data: unknown): string[] {
  return textsIn(data, secretName);
}

/** Gives a function that hides these texts, and gitroots' own secrets. */
export function masker(secrets: readonly string[]): (text: string) => string {
  // A value may be shown as JSON, and a message may hold one line of it.
  const spellings = secrets.flatMap((secret) => [JSON.stringify(secret).slice(1, -1), ...secret.split('\n')]);
  const hidden = [...new Set(spellings)].filter(({ length }) => length >= shortest).sort((a, b) => b.length - a.length);
  return (text) => redact(hidden.reduce((rest, secret) => rest.replaceAll(secret, '***'), text));
}
