import type { Run } from '../../sync/run.js';

/** How setup talks to the operator. */
export interface Terminal {
  say(text: string): void;
  showRun(run: Run): void;
  /** Gives one of the choices, or any text if there are none. With nobody to ask, it throws and names `flag`. */
  choose(question: string, choices: readonly string[], flag: string): Promise<string>;
}
