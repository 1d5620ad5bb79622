import { directoryOf } from './naming.js';

/** A freeze, or with `null` a thaw. Of two decisions on one environment, the later holds, on every master. */
export interface FreezeDecision {
  /** `null` for all of a target's. */
  readonly environment: string | null;
  readonly freeze: { readonly reason: string; readonly until: string | null } | null;
  readonly by: string;
  readonly at: string;
}

/** A freeze that is in force. */
export interface Freeze {
  /** `null` for all, new ones included. */
  readonly environment: string | null;
  readonly reason: string;
  readonly owner: string;
  readonly since: string;
  readonly until: string | null;
  /** The environments that were thawed by name since a freeze of all began. */
  readonly except: readonly string[];
}

export function freezesAt(decisions: readonly FreezeDecision[], now: number): Freeze[] {
  return decisions.flatMap(({ environment, freeze, by, at }) => {
    if (freeze === null || endOf(freeze) <= now) return [];
    const thawed = decisions.filter((one) => environment === null && one.freeze === null && one.at > at);
    return { environment, ...freeze, owner: by, since: at, except: thawed.flatMap((one) => one.environment ?? []) };
  });
}

/** Of the freezes that cover an environment, the one that ends last. */
export function freezeOn(freezes: readonly Freeze[], name: string): Freeze | undefined {
  const isIt = (other: string): boolean => directoryOf(other) === directoryOf(name);
  return freezes
    .filter(({ environment, except }) => (environment === null ? !except.some(isIt) : isIt(environment)))
    .reduce<Freeze | undefined>((last, one) => (last && endOf(last) > endOf(one) ? last : one), undefined);
}

/** In milliseconds since 1970. */
export function endOf({ until }: Pick<Freeze, 'until'>): number {
  return until === null ? Infinity : Date.parse(until);
}

/** The latest decision on each environment. Every master breaks a tie the same way. */
export function latestOf(decisions: readonly FreezeDecision[]): FreezeDecision[] {
  const rank = ({ at, freeze, by }: FreezeDecision): string => JSON.stringify([at, freeze?.reason, freeze?.until, by]);
  const oldestFirst = decisions.toSorted((a, b) => Number(rank(a) > rank(b)) - Number(rank(a) < rank(b)));
  return [...new Map(oldestFirst.map((one) => [one.environment && directoryOf(one.environment), one])).values()];
}

/** Completes "It is …". */
export function describeFreeze({ owner, until, reason }: Freeze): string {
  return `frozen by ${owner} until ${until?.replace(/\.\d+Z$/, 'Z') ?? '"gitroots thaw"'}: ${reason}`;
}

/** Why an environment stays as it is, if it is frozen. */
export function freezeHold(freezes: readonly Freeze[], name: string) {
  const freeze = freezeOn(freezes, name);
  return freeze && { code: 'frozen', message: `It is ${describeFreeze(freeze)}`, retryAt: freeze.until ?? undefined };
}
