import { appendFileSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { makeFolder, parseJson, readText, writeAtomically } from '../../system/files.js';
import type { Verdict } from './parser.js';

/** When there are more, all are forgotten. Only new content is parsed, so few are ever asked for again. */
const mostVerdicts = 50_000;
const good: Verdict = {};

/** Whose verdicts they are: a digest of the parser's command and script, its library, and when that was installed. */
type Header = readonly [parser: string, library: string, installed: number];

/** What a parser has said of each content. It is a cache: a file of JSON lines, the header first, that processes add to. */
export class Verdicts {
  private readonly known = new Map<string, Verdict>();
  private header: Header | undefined;
  private unsaved = '';
  /** The file has to be started again. */
  private isNew = false;

  constructor(
    private readonly file: string,
    private readonly parser: string,
  ) {
    const [first = '', ...lines] = (readText(file) ?? '').split('\n');
    const header = parseJson<Header>(first);
    if (header?.[0] !== parser || installedAt(header[1]) !== header[2]) return;
    this.header = header;
    for (const line of lines) {
      const [key, verdict = good] = parseJson<[string, Verdict?]>(line) ?? [];
      if (key !== undefined) this.known.set(key, verdict);
    }
  }

  /** Whether Salt or Puppet has been upgraded since. */
  isOutdated(): boolean {
    return this.header !== undefined && installedAt(this.header[1]) !== this.header[2];
  }

  get(key: string): Verdict | undefined {
    return this.known.get(key);
  }

  add(key: string, verdict: Verdict, library: string): void {
    if (this.known.size >= mostVerdicts) this.known.clear();
    this.header ??= [this.parser, library, installedAt(library)];
    this.isNew ||= this.known.size === 0;
    const isGood = verdict.message === undefined;
    this.known.set(key, isGood ? good : verdict);
    this.unsaved += `\n${JSON.stringify(isGood ? [key] : [key, verdict])}`;
  }

  save(): void {
    if (this.unsaved === '') return;
    try {
      makeFolder(dirname(this.file), { mode: 0o700 });
      if (this.isNew) writeAtomically(this.file, JSON.stringify(this.header), { mode: 0o600 });
      appendFileSync(this.file, this.unsaved, { mode: 0o600 });
      this.isNew = false;
    } catch {
      // On a full disk, a later process parses those files again.
    }
    this.unsaved = '';
  }
}

function installedAt(library: string): number {
  return statSync(library, { throwIfNoEntry: false })?.ctimeMs ?? 0;
}
