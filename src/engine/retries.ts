import type { Hint, Run } from '../sync/run.js';
import { Alarm } from './alarm.js';

/** For more environments than this, one resync is quicker than a look at each. */
const mostSingly = 8;

/** Looks again at what one target holds back: at each hold's `retry_at`, and at everything when a freeze ends. */
export class Retries {
  /** By environment. */
  private readonly holds = new Map<string, number>();
  private ends: readonly number[] = [];
  private readonly alarm = new Alarm(() => this.ring());

  constructor(private readonly request: (hint: Hint) => void) {}

  follow({ environments, dry_run }: Run): void {
    for (const { name, retry_at } of dry_run ? [] : environments) {
      if (retry_at === undefined) this.holds.delete(name);
      else this.holds.set(name, Date.parse(retry_at));
    }
    this.arm();
  }

  /** Takes the ends of the freezes in force. They count too, as another process may have held something. */
  expectEnds(ends: readonly number[]): void {
    this.ends = [...this.ends.filter((end) => end <= Date.now()), ...ends];
    this.arm();
  }

  clear(): void {
    this.alarm.clear();
  }

  private arm(): void {
    this.alarm.set([...this.ends, ...this.holds.values()].reduce((a, b) => Math.min(a, b), Infinity));
  }

  private ring(): void {
    const now = Date.now();
    const due = [...this.holds].flatMap(([name, at]) => (at <= now ? name : []));
    const hasEnded = this.ends.some((end) => end <= now);
    for (const name of due) this.holds.delete(name);
    this.ends = this.ends.filter((end) => end > now);
    if (hasEnded || due.length > mostSingly) this.request({ trigger: hasEnded ? 'thaw' : 'schedule' });
    else for (const branch of due) this.request({ trigger: 'retry', branch });
    this.arm();
  }
}
