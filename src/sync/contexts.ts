import { isDeepStrictEqual } from 'node:util';
import type { Config } from '../config/schema.js';
import type { Mirrors } from '../git/mirrors.js';
import { openSession, type Session } from '../git/session.js';
import { Builds, closeStore, type Store } from '../store/index.js';
import { Failure } from '../system/errors.js';
import type { Cause, Context, Doing, Hooks } from './context.js';
import { refsToFetch } from './hints.js';
import type { JobList } from './job-list.js';
import type { Report } from './report.js';
import type { Hint } from './run.js';
import type { Target } from './target.js';

/** What a run needs from the engine. */
export interface Services {
  /** As they are now: a reload changes them, and may take the target away. */
  current(): {
    readonly config: Config;
    readonly mirrors: Mirrors;
    readonly target: Target | undefined;
    readonly hooks: Hooks;
  };
  readonly jobs: JobList;
  /** The engine is closing. */
  readonly stopping: AbortSignal;
  readonly killing: AbortSignal;
  /** Lists something as going on, until the function that it gives is called. */
  begin(doing: Doing): () => void;
  progress(this: void, step: string, done: number, total: number): void;
  /** The run has its plan, so the next of its kind may start. */
  planned(): void;
  /** Asks for another run. */
  request(hint: Hint): void;
}

/** Makes the contexts of one run, and keeps what they have opened. */
export class Contexts {
  private readonly sessions: Session[] = [];
  private readonly builds = new Map<Store, Builds>();

  constructor(
    private readonly services: Services,
    private readonly cause: Cause,
    private readonly report: Report,
  ) {}

  /** With the config as it is now, and nothing fetched yet. */
  open(): Context {
    const { services, cause, report } = this;
    const { stopping: signal, killing, progress } = services;
    const { config, mirrors, target, hooks } = services.current();
    if (target === undefined) throw new Failure('unknown_target', 'It is no longer in the config.');
    const { store, sources } = target;
    const session = openSession({
      config,
      mirrors,
      signal,
      wanted: (remote) => (cause.task === 'unpin' ? 'all' : refsToFetch(cause.hints, remote, sources)),
      needsDefault: (remote) => sources.some((source) => source.remote === remote && source.config.ref === undefined),
      stale: (problem) =>
        report.fail({ ...problem, message: `${problem.message}\nIts last fetched content stays in use.` }),
      meanwhile() {
        try {
          store.listing.current();
        } catch {
          // The step that needs it will say why.
        }
      },
    });
    const builds = this.builds.get(store) ?? new Builds(store, signal);
    this.builds.set(store, builds);
    this.sessions.push(session);
    const watch: Context['watch'] = async (doing, work) => {
      const end = services.begin(doing);
      try {
        return await (doing.isQueued ? work() : report.time(doing.step === 'restart' ? 'notify' : doing.step, work));
      } finally {
        end();
      }
    };
    const isCurrent = (): boolean => isAlike(services.current().target, target);
    const { warn, fail } = report;
    return { target, cause, session, builds, hooks, signal, killing, isCurrent, watch, progress, warn, fail };
  }

  /** The remotes that the run has asked. */
  asked(): string[] {
    const fetchers = this.sessions.flatMap((session) => [...session.fetchers]);
    return fetchers.flatMap(([remote, { state }]) => (state === 'nothing' ? [] : remote));
  }

  /** Lets clean-ups take content again. */
  async endBuilds(): Promise<void> {
    for (const [store, builds] of this.builds) {
      await builds.close();
      if (store !== this.services.current().target?.store) closeStore(store);
    }
  }

  async looksEdited(): Promise<boolean> {
    const answers = await Promise.all([...this.builds.values()].map((builds) => builds.looksEdited()));
    return answers.includes(true);
  }
}

/** A reload that has changed nothing of a target leaves its jobs alone. */
function isAlike(now: Target | undefined, then: Target): boolean {
  if (now === then) return true;
  const isSameStore = now?.store === then.store;
  return (
    isSameStore && now.master.fingerprint === then.master.fingerprint && isDeepStrictEqual(now.config, then.config)
  );
}
