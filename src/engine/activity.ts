import { z } from 'zod';
import type { Doing } from '../sync/context.js';
import { redact } from '../system/secrets.js';

export const workShape = z
  .object({
    target: z.string(),
    run: z.string(),
    environment: z.string().optional(),
    state: z.enum(['running', 'queued']),
    step: z.string(),
    waiting_for: z.string(),
    since: z.iso.datetime(),
  })
  .meta({ id: 'Work' });

/** Something that a run is doing, or waiting to do. */
export type Work = Readonly<z.output<typeof workShape>>;

interface Entry {
  readonly target: string;
  readonly run: string;
  readonly doing: Doing;
  readonly since: number;
  isTold?: boolean;
}

const quietMs = 2000;

/** Knows what all runs are doing, and tells of each wait that lasts. */
export class Activity {
  private readonly entries = new Set<Entry>();
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly tell: (work: Work) => void) {}

  /** Gives the function that ends it. */
  begin(target: string, run: string, doing: Doing): () => void {
    const entry = { target, run, doing, since: Date.now() };
    this.entries.add(entry);
    this.timer ??= setInterval(() => this.look(), 250).unref();
    return () => void this.entries.delete(entry);
  }

  list(): Work[] {
    return [...this.entries].map(describe);
  }

  private look(): void {
    // A thousand environments may wait for one remote, which is worth one line.
    const told = new Set<string>();
    for (const entry of this.entries) {
      // What a job in the queue waits for tells of its own wait.
      if (Date.now() - entry.since < quietMs || entry.doing.step === 'queue') continue;
      const work = describe(entry);
      const key = `${work.run} ${work.waiting_for}`;
      if (!entry.isTold && !told.has(key)) this.tell(work);
      entry.isTold = true;
      told.add(key);
    }
    if (this.entries.size > 0) return;
    clearInterval(this.timer);
    this.timer = undefined;
  }
}

export function describeWait({ target, environment, waiting_for }: Work): string {
  return `${environment === undefined ? target : `${target}/${environment}`} waits for ${waiting_for}`;
}

function describe({ target, run, doing: { step, environment, isQueued, waitingFor }, since }: Entry): Work {
  const waiting_for = redact(typeof waitingFor === 'string' ? waitingFor : waitingFor());
  const state = isQueued ? 'queued' : 'running';
  return { target, run, environment, state, step, waiting_for, since: new Date(since).toISOString() };
}
