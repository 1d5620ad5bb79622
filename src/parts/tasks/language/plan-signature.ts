import { readTokens, type Token, type Tokens } from './tokens.js';

export interface Signature {
  readonly name: string;
  /** The `#` lines straight above the plan, without their marks. */
  readonly comment: readonly string[];
  /** Types and defaults are source text. */
  readonly parameters: readonly { readonly name: string; readonly type?: string; readonly initial?: string }[];
}

/** Reads a `.pp` plan up to the brace that opens its body. */
export function parseSignature(source: string): Signature {
  const tokens = readTokens(source);
  const comment = commentAbove(source.slice(0, tokens.peek().start));
  tokens.expect('plan');
  const name = tokens.next();
  if (name.kind !== 'word') throw tokens.unexpected(name, "the plan's name");
  const parameters = [];
  if (tokens.accept('(')) {
    while (!tokens.accept(')')) {
      const type = textUpTo(tokens, (token) => token.kind === 'variable' || token.text === ',');
      const variable = tokens.next();
      if (variable.kind !== 'variable') throw tokens.unexpected(variable, 'a parameter');
      const initial = tokens.accept('=') ? textUpTo(tokens, (token) => token.text === ',') : undefined;
      parameters.push({ name: variable.text.slice(1), type, initial });
      if (tokens.peek().text !== ')') tokens.expect(',');
    }
  }
  if (tokens.accept('>') && tokens.accept('>')) textUpTo(tokens, (token) => token.text === '{');
  if (tokens.peek().text !== '{') throw tokens.unexpected(tokens.peek(), '"{"');
  return { name: name.text, comment, parameters };
}

/** The source up to a token that `ends` it outside all brackets, or that closes a bracket opened before it. */
function textUpTo(tokens: Tokens, ends: (token: Token) => boolean): string | undefined {
  const { start } = tokens.peek();
  let end = start;
  for (let depth = 0, token = tokens.peek(); depth > 0 || !ends(token); token = tokens.peek()) {
    if (token.kind === 'end') throw tokens.unexpected(token, '")"');
    if (token.kind === 'mark' && '([{'.includes(token.text)) depth++;
    if (token.kind === 'mark' && ')]}'.includes(token.text) && depth-- === 0) break;
    end = tokens.next().end;
  }
  return tokens.source.slice(start, end) || undefined;
}

function commentAbove(before: string): string[] {
  const lines = before.split('\n').slice(0, -1);
  const first = lines.findLastIndex((line) => !line.trimStart().startsWith('#')) + 1;
  return lines.slice(first).map((line) => line.trim().replace(/^#+ ?/, ''));
}
