import type { Config } from '../config/schema.js';
import { toProblem, type Problem } from '../system/errors.js';
import { looksLikeCommit, type Refs } from '../plan/refs.js';
import { accessTo, publicUrl } from './access.js';
import { readCommit, readSmallFile } from './commits.js';
import { expand } from './expand.js';
import { fetchAll, fetchCommit, fetchSome, type Fetch } from './fetch.js';
import type { Mirrors } from './mirrors.js';
import type { Repositories, Repository } from './repository.js';

export interface SessionOptions {
  readonly config: Config;
  readonly mirrors: Mirrors;
  readonly signal: AbortSignal;
  /** What to fetch of a remote: everything, these refs, or with an empty list nothing that can be done without. */
  readonly wanted: (remote: string) => 'all' | readonly string[];
  readonly needsDefault: (remote: string) => boolean;
  /** A fetch has failed, and the last fetched refs stand in. */
  readonly stale: (problem: Problem) => void;
  /** Called while git talks to a remote, for work that needs no refs. It must not throw. */
  readonly meanwhile: () => void;
}

export interface SessionRepository extends Repository {
  readonly gitDir: string;
  /** Its last fetched refs, with no network. */
  known(): Refs | undefined;
  /** How far this run has fetched it. */
  readonly fetched: () => 'nothing' | 'some' | 'all' | 'failed';
  /** Clones it again, once a run. */
  heal(): Promise<Refs>;
}

export interface Session extends Repositories {
  open(remote: string, parent?: string): SessionRepository;
  opened(): SessionRepository[];
}

/** The remotes as one run sees them. */
export function openSession(options: SessionOptions): Session {
  const repositories = new Map<string, SessionRepository>();
  const session: Session = {
    opened: () => [...repositories.values()],
    open(remote, parent) {
      // Asked each time: whether a URL is trusted depends on who names it.
      const access = accessTo(options.config, remote, parent);
      const url = publicUrl(remote);
      let repository = repositories.get(url);
      if (repository === undefined) {
        const { config, mirrors, signal, meanwhile } = options;
        const fetch = {
          mirror: mirrors.of(url),
          access,
          timeout: config.git_timeout,
          signal,
          meanwhile,
          needsDefault: options.needsDefault(url),
        };
        repositories.set(url, (repository = openRepository(url, fetch, options, session)));
      }
      return repository;
    },
  };
  return session;
}

function openRepository(remote: string, fetch: Fetch, options: SessionOptions, session: Session): SessionRepository {
  const { mirror, access, signal, timeout } = fetch;
  let fetched: ReturnType<SessionRepository['fetched']> = 'nothing';
  let failure: unknown;
  let current: Promise<Refs> | undefined;
  let all: Promise<Refs> | undefined;
  let healing: Promise<Refs> | undefined;

  function fallBack(error: unknown): Refs {
    signal.throwIfAborted();
    fetched = 'failed';
    failure = error;
    const known = mirror.refs();
    if (known === undefined) throw error;
    options.stale({ ...toProblem(error), remote });
    return known;
  }

  function allRefs(): Promise<Refs> {
    const whole = async (): Promise<Refs> => {
      const refs = await fetchAll(fetch);
      fetched = 'all';
      return refs;
    };
    return (current = all ??= whole().catch(fallBack));
  }

  async function hintedRefs(): Promise<Refs> {
    const wanted = options.wanted(remote);
    const known = mirror.refs();
    if (known === undefined || wanted === 'all') return allRefs();
    if (wanted.length === 0) return known;
    try {
      const refs = await fetchSome(fetch, known, wanted);
      fetched = 'some';
      return refs;
    } catch (error) {
      // A remote that hangs would only hang again.
      return toProblem(error).code === 'remote_timeout' ? (all = Promise.resolve(fallBack(error))) : allRefs();
    }
  }

  async function local(id: string): Promise<string | undefined> {
    if (!mirror.exists()) return undefined;
    // A damaged mirror has nothing; the fetch that follows mends it.
    const commit = (await mirror.objects.read(`${id}^{commit}`).catch(() => undefined))?.id;
    return commit?.startsWith(id.toLowerCase()) ? commit : undefined;
  }

  async function findCommit(id: string): Promise<string | undefined> {
    if (!looksLikeCommit(id)) return undefined;
    let commit = await local(id);
    if (commit !== undefined) return commit;
    await allRefs();
    commit = await local(id);
    if (commit === undefined && fetched === 'failed') throw failure;
    if (commit !== undefined || id.length < 40) return commit;
    await fetchCommit(fetch, id).catch(() => signal.throwIfAborted());
    return local(id);
  }

  return {
    remote,
    gitDir: mirror.gitDir,
    known: () => mirror.refs(),
    fetched: () => fetched,
    allRefs,
    findCommit,
    refs: () => (current ??= hintedRefs()),
    async tag(name) {
      // A push of that very tag is news that it has moved.
      const wanted = options.wanted(remote);
      const pushed = wanted !== 'all' && wanted.includes(`refs/tags/${name}`);
      const known = pushed ? await (current ??= hintedRefs()) : mirror.refs();
      const commit = known?.tags.get(name) ?? (await allRefs()).tags.get(name);
      if (commit === undefined && fetched === 'failed') throw failure;
      return commit;
    },
    commit: (id) => readCommit(mirror.objects, id),
    async tree(commit) {
      mirror.markUsed();
      const tree = await mirror.treeOf(commit);
      return expand(tree, { access, gitDir: mirror.gitDir, timeout, signal, commit, repositories: session });
    },
    file: (commit, path) => readSmallFile(mirror.objects, commit, path),
    heal: () => (healing ??= fetchAll(fetch, { afresh: true })),
  };
}
