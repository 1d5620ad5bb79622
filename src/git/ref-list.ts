import { shortName, type Refs } from '../plan/refs.js';

// One text format serves `ls-remote --symref`, `show-ref -d` and the file in which a mirror keeps its last good refs.

export function parseRefList(text: string): Refs {
  const branches = new Map<string, string>();
  const tags = new Map<string, string>();
  // The `^{}` line of an annotated tag comes second, and so replaces the tag object by its commit.
  for (const [, id = '', ref = ''] of text.matchAll(/(?:^|\n)([0-9a-f]+)[ \t](refs\/(?:heads|tags)\/[^\n^]+)/g)) {
    (ref.startsWith('refs/heads/') ? branches : tags).set(shortName(ref), id);
  }
  return withHead({ branches, tags }, /(?:^|\n)ref: refs\/heads\/([^\t\n]+)\tHEAD\n/.exec(text)?.[1]);
}

export function formatRefList({ head, branches, tags }: Refs): string {
  let text = head === undefined ? '' : `ref: refs/heads/${head}\tHEAD\n`;
  for (const [name, id] of branches) text += `${id}\trefs/heads/${name}\n`;
  for (const [name, id] of tags) text += `${id}\trefs/tags/${name}\n`;
  return text;
}

/** A HEAD that names no existing branch is no default. */
export function withHead({ branches, tags }: Refs, head: string | undefined): Refs {
  return { head: head !== undefined && branches.has(head) ? head : undefined, branches, tags };
}

export function sameRefs(a: Refs, b: Refs): boolean {
  const same = (x: ReadonlyMap<string, string>, y: ReadonlyMap<string, string>): boolean =>
    x.size === y.size && [...x].every(([name, id]) => y.get(name) === id);
  return a.head === b.head && same(a.branches, b.branches) && same(a.tags, b.tags);
}

/** The refs that are new in `after`, or have another commit. */
export function movedRefs(before: Refs, after: Refs): string[] {
  const moved = (kind: 'branches' | 'tags', prefix: string): string[] =>
    [...after[kind]].flatMap(([name, id]) => (before[kind].get(name) === id ? [] : prefix + name));
  return before === after ? [] : [...moved('branches', 'refs/heads/'), ...moved('tags', 'refs/tags/')];
}

/** Git keeps a ref in a file of that name, and adds ".lock" to it while writing. A name that is not UTF-8 cannot be passed on. */
export function tooLongToStore({ branches, tags }: Refs): string[] {
  const isLong = (name: string): boolean =>
    !name.includes('\ufffd') &&
    (Buffer.byteLength(name) > 3000 || name.split('/').some((part) => Buffer.byteLength(part) > 250));
  return [
    ...[...branches.keys()].filter(isLong).map((name) => `refs/heads/${name}`),
    ...[...tags.keys()].filter(isLong).map((name) => `refs/tags/${name}`),
  ];
}

const listings = new WeakMap<Refs, string>();

/** A remote that has not changed gives the same text each time, and that is read only once. */
export function isListingOf(refs: Refs, listing: string): boolean {
  if (listings.get(refs) !== listing && sameRefs(refs, parseRefList(listing))) listings.set(refs, listing);
  return listings.get(refs) === listing;
}
