import { stringify } from 'yaml';

/** Another tool's config, in our terms. It holds no password or token. */
export interface Imported {
  /** The comment at the top of the file. */
  readonly header: readonly string[];
  /** Keys whose value is `undefined` are left out. */
  readonly config: object;
  /** What was not carried over or needs a look, each naming its key. */
  readonly notes: readonly string[];
}

/** The config goes to stdout with the notes as comments, and the notes to stderr too, as stdout is mostly a file. */
export function printImport(imported: Imported): void {
  process.stdout.write(importText(imported));
  for (const note of imported.notes) process.stderr.write(`warning: ${oneLine(note)}\n`);
}

export function importText({ header, config, notes }: Imported): string {
  const lines = notes.length === 0 ? header : [...header, '', 'To check:', ...notes.map((note) => `- ${note}`)];
  const comment = lines.map((line) => `${`# ${oneLine(line)}`.trimEnd()}\n`).join('');
  return `${comment}\n${stringify(config, { lineWidth: 0, aliasDuplicateObjects: false })}`;
}

/** Notes quote users' keys, which are not to end a comment or steer a terminal. */
function oneLine(text: string): string {
  return text.replace(/[\p{Cc}\u2028\u2029]+/gu, ' ');
}
