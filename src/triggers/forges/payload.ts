import type { IncomingHttpHeaders } from 'node:http';
import type { Delivery } from './forge.js';

// A hook with a custom template can send any JSON at all, so no field is taken for granted.

export function textAt(payload: unknown, ...path: string[]): string | undefined {
  const value = valueAt(payload, ...path);
  return typeof value === 'string' && value !== '' ? value : undefined;
}

export function listAt(payload: unknown, ...path: string[]): readonly unknown[] {
  const value = valueAt(payload, ...path);
  return Array.isArray(value) ? value : [];
}

export function valueAt(payload: unknown, ...path: string[]): unknown {
  return path.reduce((value, key): unknown => (value instanceof Object ? Reflect.get(value, key) : undefined), payload);
}

/** The full name of a ref that comes as a kind and a short name. */
export function fullRef(kind: string | undefined, name: string | undefined): string | undefined {
  if (name === undefined || (kind !== 'branch' && kind !== 'tag')) return undefined;
  return `refs/${kind === 'tag' ? 'tags' : 'heads'}/${name}`;
}

export function header(headers: IncomingHttpHeaders, name: string): string | undefined {
  return headers[name]?.toString();
}

/** The body itself, or the `payload` field of a form. curl, by default, calls plain JSON a form too. */
export function jsonOf({ headers, body }: Delivery): Buffer | string {
  const isForm = /^application\/x-www-form-urlencoded/i.test(headers['content-type'] ?? '');
  return (isForm ? new URLSearchParams(body.toString()).get('payload') : null) ?? body;
}
