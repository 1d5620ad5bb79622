import { listOf, type Note } from './options.js';

/** Salt tries each entry of a whitelist or blacklist as a glob, and then as a regular expression for the whole name. */
export function patternsOf(option: string, value: unknown, note: Note): string[] {
  return listOf(value).flatMap((entry) => {
    if (/^[\w/.*-]+$/.test(entry) && !entry.includes('.*')) return entry;
    const glob = /[(){}|\\^$+]/.test(entry) ? [] : [entry];
    // As in Salt, the anchors do not reach across a "|".
    const source = `^${entry.replaceAll('(?P<', '(?<').replace(/^\\A/, '').replace(/\\Z$/, '')}$`;
    try {
      RegExp(source);
      return [...glob, `/${entry.includes('|') ? `^(?:${source})` : source}/`];
    } catch {
      if (glob.length === 0) note(`${option}: "${entry}" is no JavaScript regular expression. Rewrite it as /regex/.`);
      return glob.length > 0 ? glob : exactly(entry);
    }
  });
}

/** A pattern for one name. */
export function exactly(name: string): string {
  return /^\w[\w/.-]*$/.test(name) ? name : `/^${name.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')}$/`;
}
