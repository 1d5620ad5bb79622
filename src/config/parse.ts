import { closest } from 'fastest-levenshtein';
import { LineCounter, isAlias, isMap, isNode, isScalar, isSeq, parseDocument, visit, type Document } from 'yaml';
import type { z } from 'zod';
import { UsageError, messageOf } from '../system/errors.js';
import { knownKeys } from './known-keys.js';

type Path = readonly PropertyKey[];
type Issue = z.core.$ZodIssue;

/** Taking one of these for absent would deploy what it was meant to keep out. */
const guards = new Set(['ref', 'base', 'include', 'signed_by', 'wait_for_ci', 'auto_rollback']);

const booleans: Readonly<Record<string, boolean>> = { yes: true, on: true, no: false, off: false };

/** Parses YAML against a schema. Each mistake is reported with its file, line and key. */
export function parseYaml<T extends z.ZodType>(schema: T, text: string, file: string): z.output<T> {
  const lines = new LineCounter();
  // Plain errors quote no source line, which could hold a secret.
  const document = parseDocument(text, { lineCounter: lines, merge: true, prettyErrors: false });
  const refuse = (mistakes: readonly (readonly [number, string])[]): never => {
    const sorted = mistakes.toSorted(([a], [b]) => a - b);
    const messages = sorted.map(([offset, message]) => `${file}:${lines.linePos(offset).line}: ${message}`);
    throw new UsageError('config_invalid', [...new Set(messages)].join('\n'));
  };
  const [broken] = document.errors;
  if (broken) refuse([[broken.pos[0], syntaxAdvice(broken.message, text.slice(broken.pos[0]))]]);

  // A key such as the branch 1.10 is text, and a key with nothing behind it is as good as absent.
  visit(document, {
    Pair(_, { key, value }, ancestors) {
      if (isScalar(key) && typeof key.value !== 'symbol') key.value = key.source ?? key.value;
      if (!isScalar(key) || !isScalar(value) || value.value !== null || value.source !== '') return undefined;
      const parent = ancestors.at(-1);
      const limitsToken = key.value === 'targets' && isMap(parent) && parent.has('role');
      if (!guards.has(String(key.value)) && !limitsToken) return visit.REMOVE;
      return refuse([[key.range?.[0] ?? 0, `${String(key.value)} has no value. Give one, or remove the key.`]]);
    },
    Alias(_, alias) {
      if (alias.resolve(document) === undefined)
        refuse([[alias.range?.[0] ?? 0, 'a value that starts with * has to be in quotes.']]);
    },
  });

  for (;;) {
    let data: unknown;
    try {
      data = document.toJS() ?? {};
    } catch (error) {
      return refuse([[0, `not valid YAML: ${messageOf(error)}`]]);
    }
    const result = schema.safeParse(data, { reportInput: true });
    if (result.success) return result.data;
    const issues = result.error.issues.flatMap((issue) => likeliest(issue));
    if (issues.filter((issue) => readAsTyped(document, issue)).length === 0) {
      refuse(issues.flatMap((issue) => explain(issue, schema, data, document)));
    }
  }
}

/** What follows a colon in the parser's message is the user's text, which may be a secret. */
export function syntaxAdvice(message: string, from: string): string {
  const [cause, quoted] = message.split(': ');
  if (/^.*\u00a0/.test(from)) return 'not valid YAML: this line holds a no-break space. Type its spaces again.';
  if (from.startsWith('```'))
    return 'not valid YAML: this line is a Markdown fence. Remove it, and the one that closes it.';
  return `not valid YAML: ${cause}.${quoted === undefined ? '' : ' Put the value in quotes.'}`;
}

/** Of a union's alternatives, the one whose type the value has; failing that, one that wants text or a boolean. */
function likeliest(issue: Issue): Issue[] {
  if (issue.code !== 'invalid_union' || issue.errors.length === 0) return [issue];
  const options = issue.errors.map((option) =>
    option.flatMap((inner) => likeliest({ ...inner, path: [...issue.path, ...inner.path] })),
  );
  const wants = (option: Issue[]): string | undefined =>
    option.flatMap((inner) =>
      inner.code === 'invalid_type' && inner.path.length === issue.path.length ? inner.expected : [],
    )[0];
  return (
    options.find((option) => wants(option) === undefined) ??
    options.find((option) => wants(option) === 'string' || wants(option) === 'boolean') ?? [issue]
  );
}

/** YAML guesses a scalar's type. Where the schema wants another, this goes by what was typed, and says so. */
function readAsTyped(document: Document, issue: Issue): boolean {
  const { node, found } = locate(document, issue.path);
  if (issue.code !== 'invalid_type' || !found || !isScalar(node) || node.source === undefined) return false;
  const typed = node.source.trim();
  const before = node.value;
  if (issue.expected === 'string' && node.value !== null) node.value = node.source;
  else if (issue.expected === 'boolean') node.value = booleans[typed.toLowerCase()] ?? node.value;
  else if (/^(number|int)$/.test(issue.expected) && /^\d+$/.test(typed)) node.value = Number(typed);
  return node.value !== before;
}

function explain(issue: Issue, schema: z.ZodType, data: unknown, document: Document): [number, string][] {
  const at = (path: Path, message: string): [number, string] => [locate(document, path).offset, message];
  const key = dotted(issue.path);
  if (issue.code === 'unrecognized_keys') {
    const known = knownKeys(schema, data, issue.path);
    return issue.keys.map((name) => {
      // As in `{token:secret}`, where the space is missing.
      const shown = name.replace(/:.*/s, ':…');
      const nearest = known.length > 0 ? ` The nearest known key is "${closest(name, known)}".` : '';
      return at([...issue.path, name], `unknown key "${dotted([...issue.path, shown])}".${nearest}`);
    });
  }
  if (issue.code === 'invalid_type' && issue.input === undefined) return [at(issue.path, `${key} is required.`)];
  return [at(issue.path, `${key || 'the file'} ${complaint(issue).replace(/\.$/, '')}.`)];
}

function complaint(issue: Issue): string {
  if (issue.code === 'invalid_key') return issue.issues[0]?.message ?? issue.message;
  if (!/^(Invalid|Too) /.test(issue.message)) return issue.message;
  if (issue.code === 'invalid_value') return `must be one of: ${issue.values.map(String).join(', ')}`;
  if (issue.code === 'invalid_union' && issue.discriminator === 'type') return 'must be salt, puppet or plain';
  if (issue.code !== 'invalid_type') return `is not valid (${issue.message})`;
  const kinds: Record<string, string> = {
    string: 'text',
    boolean: 'true or false',
    array: 'a list',
    int: 'a whole number',
  };
  return `must be ${kinds[issue.expected] ?? (issue.expected === 'number' ? 'a number' : 'a map of keys and values')}`;
}

function dotted(path: Path): string {
  return path
    .map((part, at) => (typeof part === 'number' ? `[${part}]` : `${at > 0 ? '.' : ''}${String(part)}`))
    .join('');
}

/** The node at `path`, or else the last one on the way there. */
function locate(document: Document, path: Path): { node: unknown; offset: number; found: boolean } {
  let node: unknown = document.contents;
  let offset = 0;
  for (const part of path) {
    const pair = isMap(node) ? node.items.find(({ key }) => isScalar(key) && key.value === part) : undefined;
    const next: unknown = isSeq(node) && typeof part === 'number' ? node.items[part] : pair?.value;
    if (next === undefined) return { node, offset, found: false };
    const place = pair?.key ?? next;
    offset = (isNode(place) ? place.range?.[0] : undefined) ?? offset;
    node = isAlias(next) ? next.resolve(document) : next;
  }
  return { node, offset, found: true };
}
