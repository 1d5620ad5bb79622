import type { Hint, Run } from '../sync/run.js';
import { Alarm } from './alarm.js';

/** For more environments than this, one resync is quicker than a look at each. */
const mostSingly = 8;
const afterOutageMs = 60_000;

/** Looks again at what one target holds back: at each hold's `retry_at`, and at everything when a freeze ends. */
export class Retries {
  /** By environment. */
  private readonly holds = new Map<string, { readonly branch: string; at: number }>();
  private ends: readonly number[] = [];
  private readonly alarm = new Alarm(() => this.ring());

  constructor(private readonly request: (hint: Hint) => void) {}

  follow({ environments, errors, dry_run }: Run): void {
    // While a remote is down, its layers stay as they are, so what is held looks unchanged.
    const isCutOff = errors.some(({ remote }) => remote !== undefined);
    for (const { name, branch, action, retry_at } of dry_run ? [] : environments) {
      const known = this.holds.get(name);
      // The earlier time stands, or a stream of pushes would put it off for ever.
      const lookBy = (at: number) => this.holds.set(name, { branch, at: Math.min(at, known?.at ?? Infinity) });
      if (retry_at !== undefined) lookBy(Date.parse(retry_at));
      else if (known && isCutOff && action === 'unchanged') lookBy(Date.now() + afterOutageMs);
      else this.holds.delete(name);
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
    const times = [...this.ends, ...[...this.holds.values()].map(({ at }) => at)];
    this.alarm.set(times.reduce((a, b) => Math.min(a, b), Infinity));
  }

  private ring(): void {
    const now = Date.now();
    const due = [...this.holds.values()].filter(({ at }) => at <= now);
    const hasEnded = this.ends.some((end) => end <= now);
    for (const hold of due) hold.at = Infinity;
    this.ends = this.ends.filter((end) => end > now);
    if (hasEnded || due.length > mostSingly) this.request({ trigger: hasEnded ? 'thaw' : 'schedule' });
    else for (const { branch } of due) this.request({ trigger: 'retry', branch });
    this.arm();
  }
}
