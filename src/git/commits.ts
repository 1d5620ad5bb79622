import { buffer } from 'node:stream/consumers';
import { Failure } from '../system/errors.js';
import { segments } from '../plan/paths.js';
import type { ObjectReader } from './objects.js';
import type { Commit } from './repository.js';
import { treeEntries } from './trees.js';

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

const mostHops = 40;

/**
 * One file of a commit, through any symlinks. It walks the trees itself, as git says "missing" also for what it cannot
 * read, and a Puppetfile that passed for absent would take every module away.
 */
export async function readSmallFile(objects: ObjectReader, commit: string, path: string): Promise<Buffer | undefined> {
  const trees = [(await readCommit(objects, commit)).tree];
  const ahead = segments(path);
  let hops = 0;
  for (let name = ahead.shift(); name !== undefined; name = ahead.shift()) {
    if (name === '..') trees.pop();
    const tree = trees.at(-1);
    if (tree === undefined) break;
    if (name === '..') continue;
    const entry = treeEntries((await objects.require(tree)).data, tree.length / 2, path).get(name);
    if (entry === undefined || entry.mode === 0o160000) break;
    if (entry.mode === 0o040000) {
      trees.push(entry.id);
      continue;
    }
    const blob = await objects.require(entry.id);
    if (entry.mode !== 0o120000) return ahead.length > 0 ? undefined : (blob.data ?? buffer(objects.stream(blob)));
    const target = blob.data?.toString() ?? '/';
    if (++hops > mostHops || target.startsWith('/')) break;
    ahead.unshift(...segments(target));
  }
  if (hops === 0) return undefined;
  throw new Failure(
    'broken_link',
    `"${path}" is a symlink that leads to no file of the commit. Commit the file itself.`,
  );
}
