import { pattern } from '../../../config/fields.js';
import type { R10kSource } from './file.js';
import type { Notes } from './notes.js';

type Settings = Pick<R10kSource, 'invalid_branches' | 'ignore_branch_prefixes' | 'filter_regex' | 'strip_component'>;

/** A source's keys that say which branches become environments, and under which names. */
export function branchKeys(key: string, settings: Settings, notes: Notes): object {
  const { invalid_branches, ignore_branch_prefixes, filter_regex } = settings;
  const strip = stripComponent(`${key}.strip_component`, settings.strip_component, notes);
  const exclude = (ignore_branch_prefixes ?? []).map(startsWith);
  if (invalid_branches === 'error') exclude.push(...invalidNames(`${key}.invalid_branches`, strip, notes));
  else if (!/^correct(_and_warn)?$/.test(invalid_branches ?? 'correct')) {
    notes.dropped(`${key}.invalid_branches`, 'it is none of error, correct and correct_and_warn');
  }
  const include = filter_regex === undefined ? [] : [`/${filter_regex}/`].filter(meansTheSame);
  if (filter_regex !== undefined && include.length === 0) {
    const advice = "EVERY BRANCH WILL BE DEPLOYED unless you write it in JavaScript's syntax as branches.include";
    notes.dropped(`${key}.filter_regex`, advice);
  }
  const filters = Object.entries({ include, exclude }).filter(([, patterns]) => patterns.length > 0);
  return { strip_component: strip, branches: filters.length === 0 ? undefined : Object.fromEntries(filters) };
}

function stripComponent(key: string, typed: Settings['strip_component'], notes: Notes): string | undefined {
  if (!typed) return undefined;
  const anchors: Record<string, string> = { '\\A': '^', '\\z': '$', '\\Z': '$' };
  const strip = typed === true ? undefined : typed.replace(/\\./g, (escape) => anchors[escape] ?? escape);
  if (strip !== undefined && meansTheSame(strip)) return strip;
  return notes.dropped(key, 'ENVIRONMENTS WILL HAVE OTHER NAMES unless you write it as text or a JavaScript /regex/');
}

/** r10k judges a name after `strip_component`, while a filter sees the whole branch. */
function invalidNames(key: string, strip: string | undefined, notes: Notes): string[] {
  if (strip === undefined) return [String.raw`/\W/`];
  if (!strip.startsWith('/')) return [String.raw`/^(?!${escaped(strip)}\w*$).*\W/`];
  notes.dropped(key, 'such branches are deployed under corrected names unless you list them in branches.exclude');
  return [];
}

function startsWith(prefix: string): string {
  return /^\w[\w-]*$/.test(prefix) ? `${prefix}*` : `/^${escaped(prefix)}/`;
}

function escaped(text: string): string {
  return text.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&');
}

/** JavaScript accepts some of Go's and Ruby's syntax, such as \A, \h and [[:alpha:]], but gives it another meaning. */
function meansTheSame(typed: string): boolean {
  return !/\\[AzpPQhHKG]|\[:\^?\w+:\]|&&/.test(typed) && pattern.safeParse(typed).success;
}
