import { toProblem, type Problem } from '../system/errors.js';
import { redact } from '../system/secrets.js';
import type { Drift, EnvironmentResult, Run } from './run.js';

type Outcome = Omit<EnvironmentResult, 'target'>;

const mostWarnings = 200;

/** Gathers what one target's run has to tell. No secret gets past it. */
export class Report {
  readonly results = new Map<string, EnvironmentResult>();
  readonly warnings = new Map<string, Problem>();
  readonly errors = new Map<string, Problem>();
  readonly drift: Drift[] = [];
  readonly steps: Record<string, number> = {};
  readonly startedAt = new Date().toISOString();
  restarted = false;
  flushed = false;
  configDiffs: Run['config_diffs'];

  constructor(readonly target: string) {}

  /** What became of an environment. A branch that has lost a name to another needs a `key` of its own. */
  set(outcome: Outcome, key = outcome.name): void {
    const { message, name } = outcome;
    const named = message !== undefined && { message: this.name({ code: '', message, environment: name }).message };
    this.results.set(key, { target: this.target, ...outcome, ...named });
  }

  readonly warn = (problem: Problem): void => {
    const named = this.name(problem);
    if (this.warnings.size < mostWarnings) this.warnings.set(named.message, named);
    else
      this.warnings.set(
        '',
        this.name({ code: 'more_warnings', message: `Only the first ${mostWarnings} warnings are shown.` }),
      );
  };

  readonly fail = (problem: Problem): void => {
    const named = this.name(problem);
    this.errors.set(named.message, named);
  };

  /** Runs a step that later ones need not wait for: its failure fails the run, and gives `undefined`. */
  async attempt<T>(step: string, work: () => T | Promise<T>): Promise<T | undefined> {
    try {
      return await this.time(step, work);
    } catch (error) {
      this.fail(toProblem(error));
      return undefined;
    }
  }

  async time<T>(step: string, work: () => T | Promise<T>): Promise<T> {
    const start = performance.now();
    try {
      return await work();
    } finally {
      this.steps[step] = Math.round(((this.steps[step] ?? 0) + performance.now() - start) * 10) / 10;
    }
  }

  private name(problem: Problem): Problem {
    const { environment, message } = problem;
    const subject = environment === undefined ? this.target : `${this.target}/${environment}`;
    const isNamed = message.startsWith(`${subject}: `) || message.startsWith(`${this.target}/`);
    return { ...problem, target: this.target, message: redact(isNamed ? message : `${subject}: ${message}`) };
  }
}
