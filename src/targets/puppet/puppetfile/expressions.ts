import { neverRun, type Scanner } from './scanner.js';
import { joined, readString } from './strings.js';

export type Value = string | boolean | null | RubySymbol | Hash;

export interface RubySymbol {
  readonly symbol: string;
}

/** A key is `:name` for a symbol and in quotes for a string, since r10k tells them apart. */
export type Hash = Map<string, Value>;

export interface Scope {
  readonly scanner: Scanner;
  readonly variables: Map<string, Value>;
  readonly depth: number;
}

export const variableName = /[@$]?[A-Za-z_]\w*(?![\w?!])/y;
export const literals: ReadonlyMap<string, Value> = new Map([
  ['true', true],
  ['false', false],
  ['nil', null],
]);

const deepest = 32;
const label = /([A-Za-z_]\w*):(?!:)/y;
/** g10k also spells some options with hyphens, which is no Ruby. */
const symbol = /:(ignore-unreachable|use-ssh-agent|default-branch|[A-Za-z_]\w*)/y;

export function isSymbol(value: Value | undefined): value is RubySymbol {
  return typeof value === 'object' && value !== null && 'symbol' in value;
}

/** Reads values and `key => value` pairs, up to the first that no comma follows. The pairs make one last hash. */
export function readList(scope: Scope, closing?: RegExp): Value[] {
  const { scanner } = scope;
  const values: Value[] = [];
  const pairs: Hash = new Map();
  do {
    if (closing && scanner.sees(closing)) break;
    const name = scanner.take(label);
    const first = name === undefined ? readExpression(scope) : { symbol: name };
    const isLabel = name !== undefined || (typeof first === 'string' && scanner.take(/(?<=['"]):(?!:)/y) !== undefined);
    if (isLabel || scanner.takeSign(/=>/y)) {
      scanner.skipLines();
      const key = isLabel && typeof first === 'string' ? { symbol: first } : first;
      pairs.set(isSymbol(key) ? `:${key.symbol}` : JSON.stringify(key), readExpression(scope));
    } else if (pairs.size > 0) throw scanner.unexpected('"=>"');
    else values.push(first);
  } while (scanner.takeSign(/,/y));
  if (closing) close(scanner, closing);
  return pairs.size > 0 ? [...values, pairs] : values;
}

export function readExpression(outer: Scope): Value {
  const scope = { ...outer, depth: outer.depth + 1 };
  if (scope.depth > deepest) throw scope.scanner.refuse('this is nested too deeply.');
  let value = readTerm(scope);
  while (scope.scanner.takeSign(/\+(?!=)/y)) value = sum(scope.scanner, value, readTerm(scope));
  return value;
}

export function sum(scanner: Scanner, left: Value | undefined, right: Value): string {
  if (typeof left !== 'string' || typeof right !== 'string') throw scanner.refuse('"+" can only join two strings.');
  return joined(scanner, left, right);
}

function readTerm(scope: Scope): Value {
  const value = readOperand(scope);
  scope.scanner.take(/\.freeze(?![\w?!(])/y);
  return value;
}

function readOperand(scope: Scope): Value {
  const { scanner } = scope;
  if (scanner.sees(/['"]/y)) return readAdjacentStrings(scope);
  if (scanner.take(/:(?=['"])/y)) return { symbol: readString(scanner, () => readInterpolation(scope)) ?? '' };
  const name = scanner.take(symbol);
  if (name !== undefined) return { symbol: name.replaceAll('-', '_') };
  if (scanner.takeSign(/\(/y)) {
    const value = readExpression(scope);
    close(scanner, /\)/y);
    return value;
  }
  if (scanner.takeSign(/\{/y)) {
    const [hash = new Map<string, Value>(), ...others] = readList(scope, /\}/y);
    if (hash instanceof Map && others.length === 0) return hash;
    throw scanner.refuse("braces must hold pairs, such as :git => 'URL'.");
  }
  const number = scanner.take(/\d[\w.]{0,64}/y);
  if (number !== undefined) throw scanner.refuse(`${number} must be in quotes.`);
  return readVariable(scope);
}

function readVariable({ scanner, variables }: Scope): Value {
  const name = scanner.take(variableName);
  if (name === undefined) throw scanner.unexpected('a value');
  const value = literals.has(name) ? literals.get(name) : variables.get(name);
  if (value !== undefined) return value;
  if (name === 'mod') throw scanner.refuse('the declaration before this "mod" ends in a comma. Take that out.');
  throw scanner.refuse(`"${name}" is not a variable that this file has set. ${neverRun}`);
}

function readAdjacentStrings(scope: Scope): string {
  let text = '';
  for (;;) {
    const part = readString(scope.scanner, () => readInterpolation(scope));
    if (part === undefined) return text;
    text = joined(scope.scanner, text, part);
    scope.scanner.skipSpaces();
  }
}

function readInterpolation(scope: Scope): string {
  scope.scanner.skipLines();
  const value = readExpression(scope);
  close(scope.scanner, /\}/y);
  if (value instanceof Map) throw scope.scanner.refuse('a hash cannot be part of a string.');
  return isSymbol(value) ? value.symbol : String(value ?? '');
}

function close(scanner: Scanner, bracket: RegExp): void {
  scanner.skipLines();
  if (scanner.take(bracket) === undefined) throw scanner.unexpected(`"${bracket.source.slice(-1)}"`);
}
