import type { LayerInfo } from '../plan/layer.js';
import type { Move } from '../plan/moved.js';
import { directoryOf } from '../plan/naming.js';
import { makeFolder, parseJson, readText, writeAtomically } from '../system/files.js';
import type { Generation } from './generation.js';
import { storePath } from './layout.js';
import type { Home } from './twin-file.js';

/** One thing that was live in an environment, or its removal. */
export interface HistoryEntry {
  readonly environment: string;
  readonly at: string;
  readonly action: 'created' | 'updated' | 'removed';
  /** A hint's trigger, or `rollback`. */
  readonly trigger: string;
  readonly actor?: string | undefined;
  readonly run: string;
  readonly generation: string;
  readonly branch: string;
  readonly commit: string;
  readonly subject: string;
  readonly author: string;
  readonly layers: readonly LayerInfo[];
  readonly moved?: readonly Move[];
  readonly previous?: string;
}

const mostEntries = 100;

/** Newest first. `live` is added if the run that switched to it died before it could say so. */
export function readHistory(dir: string, environment: string, live?: Generation): HistoryEntry[] {
  const lines = readText(historyPath(dir, environment))?.split('\n') ?? [];
  const entries = lines.flatMap((line) => parseJson<HistoryEntry>(line) ?? []).reverse();
  if (live && !entries.some(({ generation }) => generation === live.id)) entries.unshift(entryOf(live, entries[0]));
  return entries;
}

/** Notes what has replaced `old`: a generation, or its removal. */
export function addHistory(home: Home, old: Generation | undefined, next: Generation | Cause): void {
  const environment = 'id' in next ? next.environment : old?.environment;
  if (environment === undefined) return;
  const entries = readHistory(home.dir, environment, old);
  // Something that keeps editing a file must not fill the history with repairs.
  if (next.trigger === 'drift' && entries[0]?.trigger === 'drift' && entries.length > 1) entries.shift();
  if ('id' in next) entries.unshift(entryOf(next, entries[0]));
  else if (old)
    entries.unshift({
      ...entryOf(old, undefined),
      ...next,
      action: 'removed',
      moved: undefined,
      at: new Date().toISOString(),
    });
  const lines = entries.slice(0, mostEntries).map((entry) => `${JSON.stringify(entry)}\n`);
  makeFolder(storePath(home.dir, 'history'), { owner: home.owner });
  writeAtomically(historyPath(home.dir, environment), lines.reverse().join(''), { owner: home.owner });
}

/** Of a removal. */
export interface Cause {
  readonly trigger: string;
  readonly actor: string | undefined;
  readonly run: string;
}

function entryOf(generation: Generation, last: HistoryEntry | undefined): HistoryEntry {
  const { id, environment, created_at, trigger, run, branch, commit, subject, author, layers, previous } = generation;
  const action = last === undefined || last.action === 'removed' ? 'created' : 'updated';
  return {
    environment,
    at: created_at,
    action,
    trigger,
    actor: generation.actor,
    run,
    generation: id,
    branch,
    commit,
    subject,
    author,
    layers,
    moved: generation.moved,
    previous,
  };
}

function historyPath(dir: string, environment: string): string {
  return storePath(dir, 'history', directoryOf(environment));
}
