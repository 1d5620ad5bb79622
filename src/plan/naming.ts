/** How a kind of master turns branches into environments. */
export interface Naming {
  /** The name of each source's base branch, if the master has one for it. */
  readonly base?: string;
  /** Whether sources that have the same environment become its layers. If not, the second is held. */
  readonly merges: boolean;
  /** Environments that are protected whatever the config says. */
  readonly protected: readonly string[];
  /** The environment's name for a branch, whose source's prefix is already in front. */
  name(branch: string): string;
  /** Why the master cannot use a name, if it cannot. */
  refuse(name: string): string | undefined;
}

/** An environment's directory has its name. Only gitfs's names can hold a slash. */
export function directoryOf(environment: string): string {
  return environment.replaceAll('/', '_');
}

/** Whether an environment's directory has passed to a live one with another name, as from `a_b` to `a/b`. */
export function hasHandedOver(environment: string, live: ReadonlyMap<string, unknown>): boolean {
  if (live.has(environment)) return false;
  return [...live.keys()].some((other) => directoryOf(other) === directoryOf(environment));
}
