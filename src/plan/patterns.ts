import picomatch from 'picomatch';

export interface Filter {
  readonly include?: readonly string[];
  readonly exclude?: readonly string[];
}

type Matcher = (name: string) => boolean;

const compiled = new Map<string, Matcher>();

/** `/regex/` matches anywhere in a name. Anything else is a glob over the whole name, whose `*` also matches `/`. */
export function compilePattern(pattern: string): Matcher {
  let matcher = compiled.get(pattern);
  if (matcher === undefined) {
    const source = /^\/(.+)\/$/s.exec(pattern)?.[1];
    const regex = source === undefined ? picomatch.makeRe(flat(pattern), { dot: true }) : new RegExp(source);
    matcher = (name) => name === pattern || regex.test(source === undefined ? flat(name) : name);
    compiled.set(pattern, matcher);
  }
  return matcher;
}

export function matchesAny(patterns: readonly string[], name: string): boolean {
  return patterns.some((pattern) => compilePattern(pattern)(name));
}

/** An absent or empty `include` lets everything in; `exclude` wins. */
export function passes(filter: Filter | undefined, name: string): boolean {
  if (filter?.include?.length && !matchesAny(filter.include, name)) return false;
  return !(filter?.exclude && matchesAny(filter.exclude, name));
}

/** Hides slashes from the glob library, behind a character that no ref name holds. */
function flat(text: string): string {
  return text.replaceAll('/', '\x01');
}
