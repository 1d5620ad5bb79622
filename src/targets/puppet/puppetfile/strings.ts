import { Refusal, neverRun, type Scanner } from './scanner.js';

/** Keeps `a = a + a`, repeated, from filling the memory. */
const longestString = 4096;

const escapes: Readonly<Record<string, string>> = { n: '\n', t: '\t', s: ' ', r: '\r', '\n': '' };

/** Reads one quoted string, if one starts here. `interpolate` reads the expression inside a `#{…}`. */
export function readString(scanner: Scanner, interpolate: () => string): string | undefined {
  const { line } = scanner;
  const quote = scanner.take(/['"]/y);
  if (quote === undefined) return undefined;
  let text = '';
  while (scanner.take(quote === '"' ? /"/y : /'/y) === undefined) {
    // Ruby would read on, but no name, version or URL holds a line break: the quote was forgotten.
    if (scanner.done || scanner.sees(/\n/y)) throw new Refusal(line, `a string has no closing ${quote}.`);
    text = joined(scanner, text, quote === '"' ? doubleQuotedPart(scanner, interpolate) : singleQuotedPart(scanner));
  }
  if (text.includes('\ufffd')) throw new Refusal(line, 'a string is not UTF-8 text. Save the file as UTF-8.');
  return text;
}

export function joined(scanner: Scanner, left: string, right: string): string {
  if (left.length + right.length > longestString)
    throw scanner.refuse(`a string is longer than ${longestString} characters.`);
  return left + right;
}

function singleQuotedPart(scanner: Scanner): string {
  return scanner.take(/\\(['\\])/y) ?? scanner.take(/[^'\\\n]+|\\/y) ?? '';
}

function doubleQuotedPart(scanner: Scanner, interpolate: () => string): string {
  if (scanner.take(/#\{/y)) return interpolate();
  if (scanner.sees(/#[@$]/y)) throw scanner.refuse('write a variable in a string with braces, as in "#{@name}".');
  const escaped = scanner.take(/\\([^])/y);
  if (escaped === undefined) return scanner.take(/[^"\\#\n]+|[#\\]/y) ?? '';
  if (/[0-7abcefuvxCM]/.test(escaped)) throw scanner.refuse(`the escape \\${escaped} is not read. ${neverRun}`);
  return escapes[escaped] ?? escaped;
}
