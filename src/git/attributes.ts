import { wildmatch } from './wildmatch.js';

/** A line of `.gitattributes` that says whether files are in LFS. */
interface Rule {
  readonly matches: (path: string) => boolean;
  readonly lfs: boolean;
}

/** What the `.gitattributes` of a folder and of those above it say about LFS. */
export interface Attributes {
  /** Later ones win. */
  readonly rules: readonly Rule[];
  readonly macros: ReadonlyMap<string, readonly string[]>;
}

export const noAttributes: Attributes = { rules: [], macros: new Map() };

export function isLfs({ rules }: Attributes, path: string): boolean {
  return rules.findLast((rule) => rule.matches(path))?.lfs ?? false;
}

/** `above`, and then the `.gitattributes` of `folder`. */
export function withAttributes(above: Attributes, folder: string, text: string): Attributes {
  const lines = text.split('\n').flatMap((line) => {
    const [, pattern, rest = ''] = /^\s*("(?:[^"\\]|\\.)*"|[^\s#!]\S*)(.*)/s.exec(line) ?? [];
    return pattern === undefined ? [] : [{ pattern: unquote(bytesOf(pattern)), words: rest.trim().split(/\s+/) }];
  });
  const macros = new Map(above.macros);
  for (const { pattern, words } of lines) {
    if (folder === '' && pattern.startsWith('[attr]')) macros.set(pattern.slice('[attr]'.length), words);
  }
  const rules = lines.flatMap(({ pattern, words }) => {
    const filter = filterOf(words, macros);
    // A pattern for a folder says nothing about the files in it.
    if (filter === undefined || /^\[attr]|\/$|^$/.test(pattern)) return [];
    return [{ matches: matcher(folder, pattern), lfs: filter === 'filter=lfs' }];
  });
  return { rules: [...above.rules, ...rules], macros };
}

/** The last word that sets or unsets `filter`, directly or through a macro. */
function filterOf(
  words: readonly string[],
  macros: Attributes['macros'],
  seen = new Set<string>(),
): string | undefined {
  for (const word of words.toReversed()) {
    if (/^[-!]?filter(=|$)/.test(word)) return word;
    if (seen.has(word)) continue;
    const found = filterOf(macros.get(word) ?? [], macros, seen.add(word));
    if (found !== undefined) return found;
  }
  return undefined;
}

function matcher(folder: string, pattern: string): Rule['matches'] {
  const regex = wildmatch(pattern.replace(/^\//, ''));
  if (!pattern.includes('/')) return (path) => regex.test(bytesOf(path.slice(path.lastIndexOf('/') + 1)));
  return (path) => regex.test(bytesOf(folder === '' ? path : path.slice(folder.length + 1)));
}

/** A pattern in double quotes has C's escapes, with bytes in octal. */
function unquote(pattern: string): string {
  if (!/^".*"$/.test(pattern)) return pattern;
  return pattern
    .slice(1, -1)
    .replace(/\\([0-7]{3}|.)/g, (_, escape: string) =>
      escape.length === 3 ? String.fromCharCode(parseInt(escape, 8)) : ({ t: '\t', n: '\n' }[escape] ?? escape),
    );
}

/** Git matches bytes, not letters. */
function bytesOf(text: string): string {
  return /\P{ASCII}/u.test(text) ? Buffer.from(text).toString('latin1') : text;
}
