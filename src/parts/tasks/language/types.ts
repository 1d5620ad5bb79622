import { Failure } from '../../../system/errors.js';
import { isObject } from '../json.js';
import { rubyRegex } from './ruby-regex.js';
import { parseAlias, parseType, type Term, type TypeTerm } from './type-syntax.js';

/** Whether a JSON value is an instance of a type. `null` is Puppet's undef. */
export type Test = (value: unknown) => boolean;

/** The text of the file that defines an alias such as `Stdlib::Port`. */
export type AliasSource = (name: string) => string | undefined;

type Compile = (term: Term) => Test;
type Builder = (args: readonly Term[], compile: Compile) => Test;

export function compileType(source: string, aliasSource: AliasSource): Test {
  const aliases = new Map<string, Test>();
  const compile: Compile = (term) => {
    if (term.kind === 'literal' && typeof term.value === 'string') return (value) => value === term.value;
    if (term.kind !== 'type') throw invalid('a type is expected where a value stands');
    const builder = builders.get(term.name.toLowerCase());
    return builder ? builder(term.args, compile) : (aliases.get(term.name) ?? alias(term));
  };
  const alias = ({ name }: TypeTerm): Test => {
    const text = aliasSource(name);
    if (text === undefined)
      throw invalid(`${name} is neither a type that JSON can hold nor an alias on the modulepath`);
    // An alias may name itself. Coming back to it with the same value proves nothing.
    const underWay = new Set<unknown>();
    const test: Test = (value) => {
      if (underWay.has(value)) return false;
      underWay.add(value);
      const matches = definition(value);
      underWay.delete(value);
      return matches;
    };
    aliases.set(name, test);
    const definition = compile(parseAlias(text));
    return test;
  };
  return compile(parseType(source));
}

const anything: Test = () => true;
const isScalar: Test = (value) => ['string', 'number', 'boolean'].includes(typeof value);
const inner: Builder = ([type], compile) => (type ? compile(type) : anything);

const numeric: Builder = (args) => {
  const inRange = range(args, -Infinity);
  return (value) => typeof value === 'number' && inRange(value);
};

const builders = new Map<string, Builder>(
  Object.entries({
    any: () => anything,
    data: () => anything,
    richdata: () => anything,
    scalar: () => isScalar,
    scalardata: () => isScalar,
    undef: () => (value) => value === null,
    // JSON has no wrapper for it: the plain value is passed, and kept out of messages.
    sensitive: inner,
    numeric,
    // Once JSON is parsed, 1.0 and 1 are the same.
    float: numeric,
    integer: (args, compile) => both(Number.isInteger, numeric(args, compile)),
    notundef: (args, compile) => both((value) => value !== null, inner(args, compile)),
    optional([type], compile) {
      const test = type && compile(type);
      return (value) => value === null || test?.(value) === true;
    },
    boolean:
      ([only]) =>
      (value) =>
        typeof value === 'boolean' && (only?.kind !== 'literal' || only.value === value),
    string(args) {
      const inRange = range(args);
      // Puppet counts code points.
      return (value) => typeof value === 'string' && inRange(Array.from(value).length);
    },
    enum(args) {
      const last = args.at(-1);
      const flag = last?.kind === 'literal' && typeof last.value === 'boolean' ? last.value : undefined;
      const fold = (text: string): string => (flag ? text.toLowerCase() : text);
      const choices = (flag === undefined ? args : args.slice(0, -1)).map((arg) => fold(textOf(arg)));
      return (value) => typeof value === 'string' && choices.includes(fold(value));
    },
    pattern(args) {
      const patterns = args.flatMap(patternsOf).map(rubyRegex);
      return (value) => typeof value === 'string' && (args.length === 0 || patterns.some((one) => one.test(value)));
    },
    variant(args, compile) {
      const tests = args.map(compile);
      return (value) => tests.some((test) => test(value));
    },
    collection(args) {
      const inRange = range(args);
      return (value) => value instanceof Object && inRange(Object.keys(value).length);
    },
    array(args, compile) {
      const { types, sizes } = split(args, compile);
      const [[item = anything], inRange] = [types, range(sizes)];
      return (value) => Array.isArray(value) && inRange(value.length) && value.every(item);
    },
    tuple(args, compile) {
      const { types, sizes } = split(args, compile);
      const inRange = sizes.length > 0 || types.length === 0 ? range(sizes) : (size: number) => size === types.length;
      const fits = (item: unknown, at: number): boolean => (types[at] ?? types.at(-1) ?? anything)(item);
      return (value) => Array.isArray(value) && inRange(value.length) && value.every(fits);
    },
    hash(args, compile) {
      const { types, sizes } = split(args, compile);
      const [[key = anything, item = anything], inRange] = [types, range(sizes)];
      return (value) =>
        isObject(value) &&
        inRange(Object.keys(value).length) &&
        Object.entries(value).every(([name, member]) => key(name) && item(member));
    },
    struct([shape], compile) {
      if (shape === undefined) return isObject;
      if (shape.kind !== 'hash') throw invalid('Struct takes a hash');
      const members = new Map(shape.entries.map(([key, type]) => structMember(key, compile(type))));
      return (value) =>
        isObject(value) &&
        Object.keys(value).every((name) => members.has(name)) &&
        [...members].every(([name, test]) => test(Object.hasOwn(value, name) ? value[name] : undefined));
    },
  } satisfies Record<string, Builder>),
);

// Puppet has these, often as one choice of a Variant, but no JSON value is one.
for (const name of 'binary callable default deferred regexp semver semverrange target timespan timestamp type uri'.split(
  ' ',
)) {
  builders.set(name, () => () => false);
}

/** The test gets `undefined` for a key that is left out. */
function structMember(key: Term, test: Test): [string, Test] {
  const wrapper = key.kind === 'type' ? key.name : undefined;
  const mayLack = (): boolean => (wrapper === undefined ? test(null) : wrapper === 'Optional');
  const name = textOf(key.kind === 'type' ? key.args[0] : key);
  return [name, (value) => (value === undefined ? mayLack() : test(value))];
}

function patternsOf(term: Term): string[] {
  if (term.kind === 'type' && /^(Regexp|Pattern)$/.test(term.name)) return term.args.flatMap(patternsOf);
  return [term.kind === 'regex' ? term.source : textOf(term)];
}

/** The types of a collection's members, and the bounds of its size that follow them. */
function split(args: readonly Term[], compile: Compile): { types: Test[]; sizes: readonly Term[] } {
  const types = args.filter((arg) => arg.kind === 'type');
  return { types: types.map(compile), sizes: args.slice(types.length) };
}

function range(args: readonly Term[], lowest = 0): (value: number) => boolean {
  const [first] = args;
  if (first?.kind === 'type' && first.name === 'Integer') return range(first.args, lowest);
  const [low = lowest, high = Infinity] = args.map((arg) => {
    if (arg.kind === 'default') return undefined;
    if (arg.kind === 'literal' && typeof arg.value === 'number' && args.length <= 2) return arg.value;
    throw invalid('a range takes up to two numbers');
  });
  return (value) => value >= low && value <= high;
}

function textOf(term: Term | undefined): string {
  if (term?.kind === 'literal' && typeof term.value === 'string') return term.value;
  throw invalid('a string is expected');
}

function both(first: Test, second: Test): Test {
  return (value) => first(value) && second(value);
}

function invalid(reason: string): Failure {
  return new Failure('puppet_syntax', reason);
}
