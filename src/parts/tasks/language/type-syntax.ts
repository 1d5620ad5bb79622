import { readTokens, unquote, type Tokens } from './tokens.js';

export interface TypeTerm {
  readonly kind: 'type';
  readonly name: string;
  readonly args: readonly Term[];
}

/** A type, or anything that can stand between a type's brackets. */
export type Term =
  | TypeTerm
  | { readonly kind: 'literal'; readonly value: string | number | boolean }
  | { readonly kind: 'default' }
  | { readonly kind: 'regex'; readonly source: string }
  | { readonly kind: 'hash'; readonly entries: readonly (readonly [Term, Term])[] };

export function parseType(source: string): TypeTerm {
  return lastType(readTokens(source));
}

/** The right-hand side of a file that says `type Name = …`. */
export function parseAlias(source: string): TypeTerm {
  const tokens = readTokens(source);
  tokens.expect('type');
  const name = tokens.next();
  if (name.kind !== 'type') throw tokens.unexpected(name, "the alias's name");
  tokens.expect('=');
  return lastType(tokens);
}

function lastType(tokens: Tokens): TypeTerm {
  const first = tokens.peek();
  const type = term(tokens);
  if (type.kind !== 'type') throw tokens.unexpected(first, 'a type, such as String');
  if (tokens.peek().kind !== 'end') throw tokens.unexpected(tokens.peek(), 'nothing more');
  return type;
}

function term(tokens: Tokens): Term {
  if (tokens.accept('{')) return { kind: 'hash', entries: listUpTo('}', tokens, entry) };
  const sign = tokens.accept('-') ? -1 : 1;
  const token = tokens.next();
  const { kind, text } = token;
  if (kind === 'number') return { kind: 'literal', value: sign * (/^0\d+$/.test(text) ? parseInt(text, 8) : +text) };
  if (sign < 0) throw tokens.unexpected(token, 'a number');
  switch (kind) {
    case 'type':
      return { kind, name: text.replace(/^::/, ''), args: tokens.accept('[') ? listUpTo(']', tokens, argument) : [] };
    case 'string':
      return { kind: 'literal', value: unquote(text) };
    case 'regex':
      return { kind, source: text.slice(1, -1) };
    case 'word':
      if (text === 'default') return { kind: 'default' };
      if (text === 'undef') return { kind: 'type', name: 'Undef', args: [] };
      return { kind: 'literal', value: text === 'true' || text === 'false' ? text === 'true' : text };
    default:
      throw tokens.unexpected(token, 'a type or a value');
  }
}

/** A hash that comes last may go without its braces: `Struct[name => String]`. */
function argument(tokens: Tokens): Term {
  const first = term(tokens);
  if (!tokens.accept('=>')) return first;
  const entries: (readonly [Term, Term])[] = [[first, term(tokens)]];
  while (tokens.accept(',') && tokens.peek().text !== ']') entries.push(entry(tokens));
  return { kind: 'hash', entries };
}

function entry(tokens: Tokens): readonly [Term, Term] {
  const key = term(tokens);
  tokens.expect('=>');
  return [key, term(tokens)];
}

function listUpTo<T>(closer: string, tokens: Tokens, item: (tokens: Tokens) => T): T[] {
  const items: T[] = [];
  while (!tokens.accept(closer)) {
    items.push(item(tokens));
    if (!tokens.accept(',') && tokens.peek().text !== closer) {
      throw tokens.unexpected(tokens.peek(), `"," or "${closer}"`);
    }
  }
  return items;
}
