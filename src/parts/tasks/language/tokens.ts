import { Failure } from '../../../system/errors.js';

export interface Token {
  readonly kind: 'type' | 'word' | 'variable' | 'number' | 'string' | 'regex' | 'mark' | 'end';
  /** As it was typed, with any quotes. */
  readonly text: string;
  readonly start: number;
  readonly end: number;
}

/** Reads Puppet's language one token ahead, so that what follows a plan's signature need not be understood. */
export interface Tokens {
  readonly source: string;
  peek(): Token;
  next(): Token;
  /** Steps over the next token if it is this one. */
  accept(text: string): boolean;
  expect(text: string): void;
  /** The error for a token that is not the `wanted` thing. */
  unexpected(token: Token, wanted: string): Failure;
}

const gap = /\s+|#.*|\/\*[^]*?\*\//y;
const regex = /\/(?:[^\\/]|\\[^])*\//y;
const rules: readonly (readonly [Token['kind'], RegExp])[] = [
  ['type', /(?:::)?[A-Z]\w*(?:::[A-Z]\w*)*/y],
  ['word', /(?:::)?[a-z_](?:[\w-]*\w)?(?:::[a-z_]\w*)*/y],
  ['variable', /\$(?:::)?\w+(?:::\w+)*/y],
  ['number', /0[xX][\da-fA-F]+|\d+(?:\.\d+)?(?:[eE][+-]?\d+)?/y],
  ['string', /'(?:[^\\']|\\[^])*'/y],
  ['mark', /=>|[^]/y],
];

export function readTokens(source: string): Tokens {
  let ahead = tokenAfter(source, undefined);
  const tokens: Tokens = {
    source,
    peek: () => ahead,
    next() {
      const token = ahead;
      ahead = tokenAfter(source, token);
      return token;
    },
    accept: (text) => ahead.text === text && tokens.next().text === text,
    expect(text) {
      if (!tokens.accept(text)) throw tokens.unexpected(ahead, `"${text}"`);
    },
    unexpected(token, wanted) {
      const found = token.kind === 'end' ? 'the end' : `"${token.text.slice(0, 40)}"`;
      const line = source.includes('\n') ? ` on line ${source.slice(0, token.start).split('\n').length}` : '';
      return new Failure('puppet_syntax', `expected ${wanted} but found ${found}${line}`);
    },
  };
  return tokens;
}

/** The value of a string token. */
export function unquote(text: string): string {
  if (text.startsWith("'")) return text.slice(1, -1).replace(/\\([\\'])/g, '$1');
  const letters: Readonly<Record<string, string>> = { n: '\n', r: '\r', t: '\t', s: ' ' };
  return text
    .slice(1, -1)
    .replace(/\\(u[\da-fA-F]{4}|u\{[\da-fA-F]{1,5}\}|[nrts\\"'$])/g, (_, escape: string) =>
      escape.length > 1
        ? String.fromCodePoint(parseInt(escape.replace(/[u{}]/g, ''), 16))
        : (letters[escape] ?? escape),
    );
}

export function matchAt(pattern: RegExp, source: string, at: number): RegExpExecArray | undefined {
  pattern.lastIndex = at;
  return pattern.exec(source) ?? undefined;
}

function tokenAfter(source: string, previous: Token | undefined): Token {
  let start = previous?.end ?? 0;
  for (let skip; (skip = matchAt(gap, source, start));) start += skip[0].length;
  const token = (kind: Token['kind'], end: number): Token => ({ kind, text: source.slice(start, end), start, end });
  if (source[start] === '"') return token('string', endOfString(source, start));
  // After a value, a slash divides.
  const expectsValue = previous === undefined || (previous.kind === 'mark' && !')]'.includes(previous.text));
  for (const [kind, pattern] of expectsValue ? [['regex', regex] as const, ...rules] : rules) {
    const match = matchAt(pattern, source, start);
    if (match) return token(kind, start + match[0].length);
  }
  return token('end', start);
}

/** A double-quoted string can hold more of them, inside `${…}`. */
function endOfString(source: string, start: number): number {
  const closers = ['"'];
  for (let at = start + 1; at < source.length; at++) {
    const [character, closer] = [source[at], closers.at(-1)];
    if (character === '\\') at++;
    else if (character === closer) closers.pop();
    else if (closer === '"' && source.startsWith('${', at)) {
      closers.push('}');
      at++;
    } else if (closer === '}' && character === '{') closers.push('}');
    else if (closer === '}' && (character === '"' || character === "'")) closers.push(character);
    if (closers.length === 0) return at + 1;
  }
  throw new Failure('puppet_syntax', 'a string has no closing quote');
}
