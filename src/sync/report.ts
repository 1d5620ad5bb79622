import { stripVTControlCharacters } from 'node:util';
import type { Problem } from '../system/errors.js';
import { redact } from '../system/secrets.js';
import type { Drift, EnvironmentResult, Run } from './run.js';
import type { Notes, Result } from './values.js';

const mostWarnings = 200;

/** Without secrets, and without the colours of a command whose output it quotes. */
export function plainMessage(message: string): string {
  return redact(stripVTControlCharacters(message));
}

/** Adds up what the steps of one target's run have said. No secret gets past it. */
export class Report {
  /** By environment. */
  readonly results = new Map<string, EnvironmentResult>();
  /** By environment: a hold that comes on top of its deploy or its failure. */
  readonly alsoHeld = new Map<string, EnvironmentResult>();
  readonly refused: EnvironmentResult[] = [];
  readonly warnings = new Map<string, Problem>();
  readonly errors = new Map<string, Problem>();
  drift: readonly Drift[] = [];
  readonly steps: Record<string, number> = {};
  readonly startedAt = new Date().toISOString();
  restarted = false;
  flushed = false;
  configDiffs: Run['config_diffs'];
  private readonly clocks = new Map<string, { running: number; since: number }>();

  constructor(
    readonly target: string,
    private readonly wake: (at: number) => void,
  ) {}

  add({ results = [], refused = [], warnings = [], errors = [], drift = [], ...notes }: Notes): void {
    for (const result of results) this.set(result);
    this.refused.push(...refused.map((result) => this.named(result)));
    warnings.forEach(this.warn);
    errors.forEach(this.fail);
    if (drift.length > 0) this.drift = [...this.drift, ...drift.map((one) => ({ target: this.target, ...one }))];
    this.restarted ||= notes.restarted ?? false;
    this.flushed ||= notes.flushed ?? false;
    if (notes.wakeAt !== undefined) this.wake(notes.wakeAt);
  }

  readonly warn = (problem: Problem): void => {
    const more = { code: 'more_warnings', message: `Only the first ${mostWarnings} warnings are shown.` };
    const named = this.name(this.warnings.size < mostWarnings ? problem : more);
    this.warnings.set(named.message, named);
  };

  readonly fail = (problem: Problem): void => {
    const named = this.name(problem);
    this.errors.set(named.message, named);
  };

  /** The environment has a new tree or none, so the hand edits that were found in it are gone. */
  markRepaired(environment: string): void {
    this.drift = this.drift.map((one) => (one.environment === environment ? { ...one, repaired: true } : one));
  }

  /** Jobs that are in one step at once count once. */
  async time<T>(step: string, work: () => T | Promise<T>): Promise<T> {
    const clock = this.clocks.get(step) ?? { running: 0, since: 0 };
    this.clocks.set(step, clock);
    if (clock.running++ === 0) clock.since = performance.now();
    try {
      return await work();
    } finally {
      if (--clock.running === 0)
        this.steps[step] = Math.round(((this.steps[step] ?? 0) + performance.now() - clock.since) * 10) / 10;
    }
  }

  private set(result: Result): void {
    const { name, action, code, live_at } = result;
    // A second look at what this run has switched is no news.
    if ((action === 'unchanged' || code === 'pinned') && this.results.get(name)?.live_at !== undefined) return;
    if (action === 'removed' || live_at !== undefined) this.markRepaired(name);
    const isOnTop =
      action === 'held' && ['created', 'updated', 'failed'].includes(this.results.get(name)?.action ?? '');
    this.alsoHeld.delete(name);
    (isOnTop ? this.alsoHeld : this.results).set(name, this.named(result));
  }

  private named(result: Result): EnvironmentResult {
    const { message, name } = result;
    const named = message !== undefined && { message: this.name({ code: '', message, environment: name }).message };
    return { target: this.target, ...result, ...named };
  }

  private name(problem: Problem): Problem {
    const { environment, message } = problem;
    const subject = environment === undefined ? this.target : `${this.target}/${environment}`;
    const isNamed = message.startsWith(`${subject}: `) || message.startsWith(`${this.target}/`);
    return { ...problem, target: this.target, message: plainMessage(isNamed ? message : `${subject}: ${message}`) };
  }
}
