import type { Reply } from './http-client.js';

/** GitHub asks for a minute's rest where it names no time. Its limits last an hour at most. */
const [usualMs, leastMs, mostMs] = [60_000, 1000, 3_600_000];

/** For how many milliseconds a server wants no more requests, if this answer says so. GitHub says it with 403 too. */
export async function restAskedBy({ statusCode, headers, body }: Reply): Promise<number | undefined> {
  if (statusCode !== 403 && statusCode !== 429) return undefined;
  const read = (name: string): string => String(headers[name] ?? '');
  // The server's own clock, which ours may differ from.
  const now = Date.parse(read('date')) || Date.now();
  const bounded = (ms: number): number => (Number.isNaN(ms) ? usualMs : Math.min(Math.max(ms, leastMs), mostMs));
  const after = read('retry-after');
  if (after !== '') return bounded(/^\d+$/.test(after) ? Number(after) * 1000 : Date.parse(after) - now);
  if (read('x-ratelimit-remaining') === '0') return bounded(Number.parseInt(read('x-ratelimit-reset')) * 1000 - now);
  if (statusCode === 429) return undefined;
  for await (const start of body) return /rate limit/i.test(String(start)) ? usualMs : undefined;
  return undefined;
}
