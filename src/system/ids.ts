import { randomUUID } from 'node:crypto';

let last = 0;

/** Such as `20261225-103139-123-9f3c`: unique, and sorted by time. */
export function newId(): string {
  last = Math.max(last + 1, Date.now());
  const time = new Date(last).toISOString().replace(/[-:Z]/g, '').replace(/[T.]/g, '-');
  return `${time}-${randomUUID().slice(0, 4)}`;
}
