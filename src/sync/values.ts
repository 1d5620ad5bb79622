import type { LayerInfo } from '../plan/layer.js';
import type { Move } from '../plan/moved.js';
import type { Refs } from '../plan/refs.js';
import type { Generation, HistoryEntry, Pin } from '../store/index.js';
import type { Problem } from '../system/errors.js';
import type { Environment } from '../targets/master.js';
import type { Drift, EnvironmentResult, Hint } from './run.js';
import type { Source } from './target.js';

// What the steps of the pipeline take and give. All of it is plain, read-only data.

/** What one plan looks at. */
export interface Scope {
  readonly hints: readonly Hint[];
  /** These environments, and no others. */
  readonly only?: ReadonlySet<string>;
  /** What to fetch in place of what the hints name: everything, nothing, or the refs that these layers follow. */
  readonly fetch?: 'all' | 'none' | readonly LayerInfo[];
  /** Generations to build again, as they were. */
  readonly repair?: readonly Generation[];
  /** It is for protected environments alone, so its fetch waits behind no other. */
  readonly isUrgent?: boolean;
}

export interface FetchedSource extends Source {
  /** `undefined` if it has never been fetched. */
  readonly refs: Refs | undefined;
  /** How far this run has fetched it. */
  readonly fetched: 'nothing' | 'some' | 'all' | 'failed';
  /** The refs that the remote has answered for in this run. The others are only remembered. */
  readonly fresh: 'all' | ReadonlySet<string>;
}

export interface Plan {
  /** The pushed ones first, then the default. */
  readonly jobs: readonly Job[];
  readonly removals: readonly Unwanted[];
  /** Until these are live, the config file stays as it is. */
  readonly essential: readonly string[];
  /** Whether it has looked at every environment. */
  readonly isWide: boolean;
  /** It would remove something on the word of remembered refs. Fetch everything, and plan again. */
  readonly needsListing: boolean;
  /** What is held, and what is wrong. */
  readonly notes: Notes;
}

/** One environment to look at, and the state that this was planned on. */
export interface Job extends Environment {
  readonly reason: 'branch' | 'pin' | 'repair';
  /** For a branch, those of the sources. Otherwise all. */
  readonly layers: readonly LayerInfo[];
  /** Why its layers cannot be worked out. */
  readonly problem?: Problem;
  /** For a repair: the generation that is built again. */
  readonly repairs?: Generation;
  /** Remembered refs would change it. It needs a fresh answer, and a new plan. */
  readonly isUnconfirmed?: boolean;
  readonly isProtected: boolean;
  readonly isPushed: boolean;
  readonly live: Generation | undefined;
  /** The generation that its link names, whole or not. */
  readonly link: string | undefined;
  readonly pin: Pin | undefined;
  /** For a pin: the source layers that its branch has. */
  readonly unpinned?: readonly LayerInfo[] | undefined;
  /** Set if it follows its branch, and is frozen. */
  readonly frozen?: Hold | undefined;
  /** Set if its layers are earlier ones that have passed CI: the sources' tips, which still wait. */
  readonly tips?: readonly LayerInfo[];
}

/** A job with all that shapes its tree. */
export interface Candidate {
  readonly job: Job;
  /** Modules too, each with its full commit or version. */
  readonly layers: readonly LayerInfo[];
  readonly pool: string;
  readonly fingerprint: string;
  /** For a pin or a repair: the entry of history that had these very layers. */
  readonly earlier: HistoryEntry | undefined;
  /** What was live once needs no checks. */
  readonly wasLive: boolean;
}

/** Why a sound candidate may not go live yet. */
export interface Hold {
  readonly code: string;
  readonly message: string;
  /** When a daemon is to look again, as an ISO time. Without it, the next hint or resync does. */
  readonly retryAt?: string | undefined;
  /** A page that says more. */
  readonly url?: string;
  /** Earlier source layers that may go live meanwhile. */
  readonly instead?: readonly LayerInfo[] | undefined;
}

/** What the gate says. Like any step, it fails by throwing a `Failure`. */
export type Verdict = 'pass' | Hold;

export interface Held extends Hold {
  readonly action: 'held';
}

/** How a job has ended well. */
export interface Outcome {
  readonly action: 'created' | 'updated' | 'unchanged';
  readonly live: Generation | undefined;
  /** In a dry run: the commit that would go live. */
  readonly commit?: string | undefined;
  /** In a dry run: what would move. */
  readonly moved?: readonly Move[];
  readonly switchedAt?: string;
  /** Its branch has moved on, so it needs another plan. */
  readonly isBehind?: boolean;
}

/** An environment of ours that neither a branch nor a pin accounts for. */
export interface Unwanted {
  readonly name: string;
  readonly branch: string;
  /** Absent if its link is broken. */
  readonly generation: Generation | undefined;
}

export type Result = Omit<EnvironmentResult, 'target'>;

/** What a step has to add to the run's result. */
export interface Notes {
  readonly results?: readonly Result[];
  /** Branches that have no environment, as their name is taken or cannot be used. */
  readonly refused?: readonly Result[];
  readonly warnings?: readonly Problem[];
  readonly errors?: readonly Problem[];
  readonly drift?: readonly Omit<Drift, 'target'>[];
  readonly flushed?: boolean;
  readonly restarted?: boolean;
  /** When there is more to do, in milliseconds since 1970. */
  readonly wakeAt?: number;
}

/** What a job was planned on has changed. It is no failure: the job is planned again. */
export class Outdated extends Error {
  constructor(readonly byPush = false) {
    super('The job is out of date.');
  }
}
