import { parseDocument } from 'yaml';

let last: { readonly text: string; readonly meaning: string } | undefined;

/** The settings in a master's config file, without comments, quoting or layout. Their order counts, as it does for Salt. */
export function meaningOf(text: string): string {
  // Parsing 1,000 environments is slow, and each new file is asked about more than once.
  if (last?.text !== text) last = { text, meaning: settingsIn(text) };
  return last.meaning;
}

function settingsIn(text: string): string {
  const document = parseDocument(text, { version: '1.1', intAsBigInt: true });
  if (document.errors.length + document.warnings.length > 0) return text;
  try {
    return JSON.stringify(document.toJS({ mapAsMap: true }), (_, value: unknown) => {
      if (value instanceof Map) return { map: [...(value as Map<unknown, unknown>)] };
      return typeof value === 'bigint' ? { integer: String(value) } : value;
    });
  } catch {
    // A hand edit may have left an alias with no anchor.
    return text;
  }
}
