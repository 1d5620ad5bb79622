import { Failure } from '../errors.js';
import type { ObjectReader } from './objects.js';
import type { Commit } from './repository.js';

export async function readCommit(objects: ObjectReader, id: string): Promise<Commit & { readonly tree: string }> {
  const { type, data = Buffer.alloc(0) } = await objects.require(id);
  const text = data.toString();
  const tree = /^tree ([0-9a-f]+)\n/.exec(text)?.[1];
  if (type !== 'commit' || tree === undefined) throw new Failure('not_a_commit', `${id} is a ${type}, not a commit.`);
  const gap = text.indexOf('\n\n');
  const headers = gap === -1 ? text : text.slice(0, gap);
  const date = new Date(Number(/^committer .*> (\d+)/m.exec(headers)?.[1]) * 1000);
  return {
    id,
    tree,
    subject: gap === -1 ? '' : (text.slice(gap).trimStart().split('\n', 1)[0] ?? '').trim().slice(0, 300),
    author: (/^author (.*?) ?</m.exec(headers)?.[1] ?? '').slice(0, 100),
    date: (Number.isNaN(date.getTime()) ? new Date(0) : date).toISOString(),
    raw: Buffer.from(data),
  };
}
