export interface DocComment {
  /** All that belongs to no tag. */
  readonly text: string;
  /** The first of each tag, such as `summary`. */
  readonly tags: ReadonlyMap<string, string>;
  readonly parameters: ReadonlyMap<string, { readonly type?: string; readonly text: string }>;
}

/** Reads a comment by the rules of YARD, which puppet-strings follows: a tag goes on over the lines indented below it. */
export function readDocComment(lines: readonly string[]): DocComment {
  const plain: string[] = [];
  const found: { name: string; lines: string[]; indent?: number }[] = [];
  let open: (typeof found)[number] | undefined;
  let afterBlank = false;
  for (const line of lines) {
    const indent = line.search(/\S/);
    const [, name, rest = ''] = /^@([\w.]+)(?:\s+(.*))?$/.exec(line) ?? [];
    if (open && indent > 0 && indent >= (open.indent ?? 0)) {
      open.indent ??= indent;
      open.lines.push(...(afterBlank ? [''] : []), line.slice(open.indent));
    } else if (name !== undefined) {
      found.push((open = { name, lines: [rest] }));
    } else if (!open || indent >= 0) {
      open = undefined;
      plain.push(line);
    }
    afterBlank = indent < 0;
  }
  const tags = found.map(({ name, lines }) => [name, lines.join('\n').trim()] as const);
  return {
    text: plain.join('\n').trim(),
    tags: new Map(tags.toReversed()),
    parameters: new Map(tags.flatMap(([name, text]) => (name === 'param' ? [parameter(text)] : []))),
  };
}

/** `name text`, with a `[Type]` before or after the name. */
function parameter(tag: string): [string, { type?: string; text: string }] {
  const [first, afterFirst] = leadingType(tag);
  const [, name = '', afterName = ''] = /^([^\s[]*)\s*([^]*)$/.exec(afterFirst) ?? [];
  const [type, text] = first === undefined ? leadingType(afterName) : [first, afterName];
  return [name, { type, text }];
}

function leadingType(text: string): [type: string | undefined, rest: string] {
  for (let at = 0, depth = 0; text.startsWith('[') && at < text.length; at++) {
    if (text[at] === '[') depth++;
    if (text[at] === ']' && --depth === 0) return [text.slice(1, at), text.slice(at + 1).trimStart()];
  }
  return [undefined, text];
}
