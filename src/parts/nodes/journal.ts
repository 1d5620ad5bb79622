import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseJson, readText, writeAtomically } from '../../system/files.js';
import type { LastRun } from './shapes.js';

/** A node that has been silent for this long is forgotten. */
const silentMs = 7 * 86_400_000;
/** Beyond this many, those that reported longest ago are forgotten too. */
const mostNodes = 50_000;

export const journalFile = (stateDir: string): string => join(stateDir, 'nodes.jsonl');

const keyOf = ({ target, name }: Pick<LastRun, 'target' | 'name'>): string => `${target}/${name}`;
const isRecent = ({ time }: LastRun): boolean => time > Date.now() - silentMs;
const linesOf = (runs: readonly LastRun[]): string => runs.map((run) => `${JSON.stringify(run)}\n`).join('');

/** Each node's last run. The daemon adds a line for each report, so a command can read the file at any time. */
export class Journal {
  private readonly runs = new Map<string, LastRun>();
  /** How many lines may be added before the file is written anew. At first none, as a crash may have torn the last. */
  private room = 0;

  constructor(private readonly file: string) {
    for (const line of readText(file)?.split('\n') ?? []) {
      const run = parseJson<LastRun>(line);
      if (run) this.runs.set(keyOf(run), run);
    }
  }

  all(): LastRun[] {
    return [...this.runs.values()].filter(isRecent);
  }

  get(node: Pick<LastRun, 'target' | 'name'>): LastRun | undefined {
    const run = this.runs.get(keyOf(node));
    return run && isRecent(run) ? run : undefined;
  }

  /** If it throws, as on a full disk, the runs are kept in memory, and saved with the next. */
  add(runs: readonly LastRun[]): void {
    for (const run of runs) this.runs.set(keyOf(run), run);
    const room = this.room - runs.length;
    this.room = 0;
    if (room < 0) return this.rewrite();
    appendFileSync(this.file, linesOf(runs), { mode: 0o600 });
    this.room = room;
  }

  private rewrite(): void {
    const kept = this.all()
      .sort((a, b) => a.time - b.time)
      .slice(-mostNodes);
    this.runs.clear();
    for (const run of kept) this.runs.set(keyOf(run), run);
    writeAtomically(this.file, linesOf(kept), { mode: 0o600 });
    this.room = Math.max(1000, kept.length / 2);
  }
}
