import { hash } from 'node:crypto';

/** A short hash of text, or of plain data as JSON. */
export function digest(value: unknown, length = 32): string {
  const text = typeof value === 'string' ? value : JSON.stringify(value);
  return hash('sha256', text).slice(0, length);
}
