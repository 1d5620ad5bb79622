const classes: Readonly<Record<string, string>> = {
  alnum: 'A-Za-z0-9',
  alpha: 'A-Za-z',
  blank: ' \\t',
  cntrl: '\\x00-\\x1f\\x7f',
  digit: '0-9',
  graph: '!-~',
  lower: 'a-z',
  print: ' -~',
  punct: '!-/:-@\\[-`{-~',
  space: ' \\t\\r\\n',
  upper: 'A-Z',
  xdigit: '0-9A-Fa-f',
};
const token = /(?<=^|\/)\*{2,}(?:\/|$)|\*+|\[[!^]?(?:\[:\w+:]|\\.|[^\\])(?:\[:\w+:]|\\.|[^\\\]])*]|\\?./gs;
const never = '(?!)';

/** Git's kind of glob. The libraries' kinds have groups, braces and dot files, and would put other files in LFS than git does. */
export function wildmatch(pattern: string): RegExp {
  try {
    return new RegExp(`^${pattern.replace(token, translate)}$`, 's');
  } catch {
    return new RegExp(never); // A range that runs backwards.
  }
}

function translate(part: string, at: number, pattern: string): string {
  if (/^\*{2,}\/$/.test(part)) return '(?:.*/)?';
  if (part.startsWith('*')) {
    const isLastSegment =
      part.length > 1 && at + part.length === pattern.length && (at === 0 || pattern[at - 1] === '/');
    return isLastSegment ? '.*' : '[^/]*';
  }
  if (part === '?') return '[^/]';
  if (part === '[' || part === '\\') return never;
  if (!part.startsWith('[')) return literal(part);
  const negated = /^\[[!^]/.test(part);
  const members = part
    .slice(negated ? 2 : 1, -1)
    .replace(/\[:(\w+):]|\\?./gs, (member, name?: string) =>
      name ? (classes[name] ?? '') : member === '-' ? member : literal(member),
    );
  return `(?!/)[${negated ? '^' : ''}${members}]`;
}

/** One character, which may have a backslash before it. */
function literal(part: string): string {
  return `\\u${part
    .charCodeAt(part.length - 1)
    .toString(16)
    .padStart(4, '0')}`;
}
