import pLimit from 'p-limit';
import type { Bucket, Entry } from './bucket.js';

export type Replica<T> = ReadonlyMap<string, { readonly revision: number; readonly value: T | undefined }>;

/** Gives a function that returns a bucket's content, and reads only what has changed since its last call. */
export function replicate<T>(bucket: Bucket, parse: (entry: Entry) => T | undefined): () => Promise<Replica<T>> {
  const content = new Map<string, { revision: number; value: T | undefined }>();
  const inTurn = pLimit(1);
  let place = 0;
  return () =>
    inTurn(async () => {
      for (const entry of await bucket.since(place)) {
        content.set(entry.key, { revision: entry.revision, value: parse(entry) });
        place = entry.revision;
      }
      return new Map(content);
    });
}
