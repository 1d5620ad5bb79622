import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { parseDocument, visit, isMap, isScalar, type Document } from 'yaml';
import { parseConfig } from '../../config/load.js';
import type { Config } from '../../config/schema.js';
import { UsageError } from '../../system/errors.js';
import { readText } from '../../system/files.js';
import { loadSetup } from '../../targets/index.js';
import { importText } from '../../targets/print-import.js';
import type { Takeover } from '../../targets/takeover.js';
import { withChecks } from '../init/checks.js';
import { draftTop, writeDraft, type Draft } from '../init/draft.js';
import { readRemote } from '../init/remote.js';
import type { Origin } from './find.js';

/** A config while setup works on it. */
export class Sketch implements Draft {
  readonly document: Document;
  readonly secrets: Map<string, string>;
  /** What the import could not carry over. */
  notes: readonly string[] = [];

  constructor(
    readonly file: string,
    { text, secrets }: Draft,
  ) {
    this.document = parseDocument(text);
    this.secrets = new Map(secrets);
  }

  get text(): string {
    return this.document.toString({ lineWidth: 0, flowCollectionPadding: false });
  }

  get config(): Config {
    return parseConfig(this.text, this.file);
  }

  set(path: readonly (string | number)[], keys: Readonly<Record<string, unknown>>): void {
    for (const [key, value] of Object.entries(keys)) {
      if (value === undefined) this.document.deleteIn([...path, key]);
      else this.document.setIn([...path, key], this.document.createNode(value, { aliasDuplicateObjects: false }));
    }
  }

  /** The config as it works from a private folder, with copies of its secrets. */
  tryIn(folder: string): Config {
    const secrets = [...this.secrets].map(
      ([name, text]) => [name, readText(join(dirname(this.file), name)) ?? text] as const,
    );
    const file = join(folder, 'gitroots.yaml');
    writeDraft({ secrets: new Map(secrets) }, file);
    return parseConfig(this.text, file);
  }
}

/** What `init` or the importer would write, with its secrets, and fitted to this machine. */
export async function sketchConfig({ type, from, remote }: Origin, file: string): Promise<Sketch> {
  const setup = await loadSetup(type);
  if (!setup) throw new UsageError('type_invalid', `setup cannot write a target of type "${type}".`);
  let sketch: Sketch;
  if (from === undefined) {
    const typed = readRemote(remote);
    const top = draftTop(file, typed);
    sketch = new Sketch(file, { ...top, text: withChecks(top.text + setup.firstTarget(typed.url, '/'), file) });
  } else sketch = imported(setup.takeover.importFrom(from), from, file);
  for (const [name, target] of Object.entries(sketch.config.targets))
    sketch.set(['targets', name], setup.takeover.fitToMachine(target, from));
  return sketch;
}

function imported({ config, notes, secretAt }: ReturnType<Takeover['importFrom']>, from: string, file: string): Sketch {
  const sketch = new Sketch(file, draftTop(file));
  sketch.set([], config as Record<string, unknown>);
  // An importer prints its config, so it leaves each secret out and names a file for it.
  const filled: string[] = [];
  visit(sketch.document, {
    Pair(_, { key, value }, path) {
      if (!isScalar(key) || !isScalar(value) || typeof value.value !== 'string') return;
      if (!/^(token|passphrase)_file$/.test(String(key.value)) || dirname(value.value) !== '/etc/gitroots') return;
      const entry = path.at(-1);
      const isCredential = isMap(entry) && path.length === 5 && !entry.has('type');
      const secret = secretAt({ name: String(key.value), url: isCredential ? String(entry.get('url')) : undefined });
      if (secret === undefined || existsSync(value.value)) return;
      filled.push(value.value);
      sketch.secrets.set(basename(value.value), `${secret}\n`);
      value.value = basename(value.value);
    },
  });
  // Setup does these itself.
  const isDone = (note: string): boolean =>
    filled.some((path) => note.includes(path)) || /^r10k and g10k:|Set "group"|known_hosts of the user/.test(note);
  sketch.notes = notes.filter((note) => !isDone(note));
  const [comment = ''] = importText({ header: [`Imported from ${from}.`], config: {}, notes: sketch.notes }).split(
    '\n\n',
  );
  sketch.document.commentBefore = [comment.replace(/^#/gm, ''), sketch.document.commentBefore ?? []]
    .flat()
    .join('\n\n');
  return sketch;
}
