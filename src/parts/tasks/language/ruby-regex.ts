import { Failure } from '../../../system/errors.js';
import { matchAt } from './tokens.js';

const classes: Readonly<Record<string, string>> = {
  alnum: '\\p{Alphabetic}\\p{Nd}',
  alpha: '\\p{Alphabetic}',
  ascii: '\\x00-\\x7f',
  blank: '\\p{Zs}\\t',
  cntrl: '\\p{Cc}',
  digit: '\\p{Nd}',
  graph: '\\p{L}\\p{M}\\p{N}\\p{P}\\p{S}',
  lower: '\\p{Lowercase}',
  print: '\\p{L}\\p{M}\\p{N}\\p{P}\\p{S}\\p{Zs}',
  punct: '\\p{P}$+<=>\\x5e`|~',
  space: '\\p{White_Space}',
  upper: '\\p{Uppercase}',
  word: '\\p{Alphabetic}\\p{M}\\p{Nd}\\p{Pc}',
  xdigit: '0-9a-fA-F',
  '\\h': '0-9a-fA-F',
  '\\s': ' \\t-\\r',
};

/** In Ruby, `^` and `$` match at each line, and only a line feed ends one. */
const outsideSets: Readonly<Record<string, string>> = {
  '^': '(?:^|(?<=\\n)(?!$))',
  $: '(?=\\n|$)',
  '\\A': '^',
  '\\z': '$',
  '\\Z': '(?=\\n?$)',
  '\\h': '[0-9a-fA-F]',
  '\\H': '[^0-9a-fA-F]',
  '\\s': '[ \\t-\\r]',
  '\\S': '[^ \\t-\\r]',
  '{': '\\{',
  '}': '\\}',
  ']': '\\]',
};

const escape = String.raw`\\(?:[pPu]\{[^}]*\}|k<\w+>|x[\da-fA-F]{2}|u[\da-fA-F]{4}|[^])`;
const piece = new RegExp(
  String.raw`${escape}|\[\^?\]?(?:\[:\w+:\]|\\[^]|[^\]\\])*\]|\(\?#[^)]*\)|\(\?[imx]*(?:-[imx]+)?[:)]|\(\?<\w+>|\{(?:\d+,?\d*|,\d+)\}|[^]`,
  'uy',
);
const setMember = new RegExp(String.raw`\[:\w+:\]|${escape}|[a-z]-[a-z]|[A-Z]-[A-Z]|&&|[^]`, 'gu');

/** Puppet's patterns are Ruby's. What has no equal here, such as an atomic group, is refused rather than guessed. */
export function rubyRegex(source: string): RegExp {
  try {
    return new RegExp(translate(source), 'u');
  } catch {
    throw new Failure('puppet_syntax', `the pattern /${source}/ is invalid, or uses Ruby syntax that is not supported`);
  }
}

function translate(source: string): string {
  // The options of each open group. `(?i)` opens one that ends with the group around it.
  const groups = [{ options: '', implied: false }];
  let result = '';
  const closeImplied = (): void => {
    for (; groups.at(-1)?.implied; groups.pop()) result += ')';
  };
  for (let at = 0, text; (text = matchAt(piece, source, at)?.[0]); at += text.length) {
    const options = groups.at(-1)?.options ?? '';
    const [, on, off = '', ending] = /^\(\?([imx]*)(?:-([imx]+))?([:)])$/.exec(text) ?? [];
    if (text.startsWith('(?#') || (options.includes('x') && /^\s$/.test(text))) continue;
    if (options.includes('x') && text === '#') {
      text = matchAt(/[^\n]*/y, source, at)?.[0] ?? text;
    } else if (on !== undefined) {
      const kept = (options + on).replace(/./g, (option) => (off.includes(option) ? '' : option));
      groups.push({ options: kept, implied: ending === ')' });
      result += '(?:';
    } else if (text.startsWith('(')) {
      groups.push({ options, implied: false });
      result += text;
    } else if (text === ')') {
      closeImplied();
      groups.pop();
      result += text;
    } else {
      result += atom(text, options);
    }
  }
  closeImplied();
  return result;
}

function atom(text: string, options: string): string {
  const anyCase = options.includes('i');
  if (text === '.') return options.includes('m') ? '[^]' : '[^\\n]';
  if (text.startsWith('{,')) return `{0${text.slice(1)}`;
  if (text.startsWith('[') && text.length > 1) {
    const opening = text.startsWith('[^') ? '[^' : '[';
    return `${opening}${text.slice(opening.length, -1).replace(setMember, (member) => inSet(member, anyCase))}]`;
  }
  if (text in outsideSets) return outsideSets[text] ?? text;
  if (/^\\(?:[bB1-9]|k<.*|P.*)$/.test(text)) return text;
  return text.startsWith('\\') || (anyCase && /\p{L}/u.test(text)) ? `[${inSet(text, anyCase)}]` : text;
}

function inSet(member: string, anyCase: boolean): string {
  if (member === '[' || member === '&&') throw new Error('Sets within sets');
  const name = /^(?:\[:|\\p\{)(\w+)/.exec(member)?.[1]?.toLowerCase() ?? member;
  if (anyCase && (name === 'lower' || name === 'upper')) return '\\p{Cased}';
  if (Object.hasOwn(classes, name)) return classes[name] ?? member;
  if (member.startsWith('[:')) throw new Error('Unknown class');
  if (member === ']' || /^\\[^A-Za-z\d]$/u.test(member)) {
    return `\\u{${member.codePointAt(member === ']' ? 0 : 1)?.toString(16)}}`;
  }
  return anyCase && /^\p{L}/u.test(member) ? member.toLowerCase() + member.toUpperCase() : member;
}
