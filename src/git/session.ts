import type { Config } from '../config/schema.js';
import { looksLikeCommit, type Refs } from '../plan/refs.js';
import { toProblem, type Problem } from '../system/errors.js';
import { accessTo, publicUrl } from './access.js';
import { readCommit, readSmallFile } from './commits.js';
import { expand } from './expand.js';
import { Fetcher } from './fetcher.js';
import type { Mirrors } from './mirrors.js';
import type { Repositories, Repository } from './repository.js';

export interface SessionOptions {
  readonly config: Config;
  readonly mirrors: Mirrors;
  readonly signal: AbortSignal;
  /** What the hints ask to fetch of a remote: everything, these refs, or with an empty list nothing. */
  readonly wanted: (remote: string) => 'all' | readonly string[];
  readonly needsDefault: (remote: string) => boolean;
  /** A fetch has failed, and the last fetched refs stand in. */
  readonly stale: (problem: Problem) => void;
  /** Called while git talks to a remote, for work that needs no refs. It must not throw. */
  readonly meanwhile: () => void;
}

export interface SessionRepository extends Repository {
  readonly gitDir: string;
  readonly fetcher: Fetcher;
}

/** The remotes as one run sees them. */
export interface Session extends Repositories {
  /** By remote. The lanes of a session share them. */
  readonly fetchers: ReadonlyMap<string, Fetcher>;
  open(remote: string, parent?: string): SessionRepository;
  /** A remote's refs as any run has last fetched them. */
  remembered(remote: string): Refs | undefined;
  /** The same session for a protected environment, which downloads only what it needs, and waits for no other. */
  urgent(): Session;
}

export function openSession(options: SessionOptions): Session {
  const { config, mirrors, signal, meanwhile } = options;
  const fetchers = new Map<string, Fetcher>();
  const lane = (isUrgent: boolean): Session => {
    const session: Session = {
      fetchers,
      urgent: () => urgent,
      remembered: (remote) => mirrors.of(remote).refs(),
      open(url, parent) {
        // Asked each time: whether a URL is trusted depends on who names it.
        const access = accessTo(config, url, parent);
        const remote = publicUrl(url);
        let fetcher = fetchers.get(remote);
        if (fetcher === undefined) {
          const [mirror, needsDefault] = [mirrors.of(remote), options.needsDefault(remote)];
          const fetch = {
            mirror,
            access,
            connections: mirrors.connections,
            timeout: config.git_timeout,
            signal,
            meanwhile,
            needsDefault,
          };
          fetcher = new Fetcher(fetch, (error) => options.stale({ ...toProblem(error), remote }));
          fetchers.set(remote, fetcher);
        }
        return openRepository(remote, fetcher, () => options.wanted(remote), session, isUrgent);
      },
    };
    return session;
  };
  const urgent = lane(true);
  return lane(false);
}

function openRepository(
  remote: string,
  fetcher: Fetcher,
  hinted: () => 'all' | readonly string[],
  repositories: Repositories,
  isUrgent: boolean,
): SessionRepository {
  const { mirror, access, signal, timeout } = fetcher.fetch;
  const freshRefs = (names: readonly string[]): Promise<Refs> => (isUrgent ? fetcher.only(names) : fetcher.all());

  function refs(names: readonly string[]): Promise<Refs> {
    const wanted = hinted();
    if (wanted === 'all') return freshRefs(names);
    const head = names.includes('HEAD') && `refs/heads/${mirror.refs()?.head}`;
    return fetcher.some(isUrgent ? wanted.filter((ref) => ref === head || names.includes(ref)) : wanted, isUrgent);
  }

  async function tag(name: string): Promise<string | undefined> {
    // A push of that very tag is news that it has moved.
    const [ref, wanted] = [`refs/tags/${name}`, hinted()];
    const known = wanted !== 'all' && wanted.includes(ref) ? await refs([ref]) : mirror.refs();
    const commit = known?.tags.get(name) ?? (await freshRefs([ref])).tags.get(name);
    if (commit === undefined && fetcher.state === 'failed') throw fetcher.failure;
    return commit;
  }

  async function local(id: string): Promise<string | undefined> {
    if (!mirror.exists()) return undefined;
    // A damaged mirror has nothing; the fetch that follows mends it.
    const idOf = async (name: string) => (await mirror.objects.read(name).catch(() => undefined))?.id;
    const isMeant = (found: string | undefined): boolean => found?.startsWith(id.toLowerCase()) === true;
    const commit = await idOf(`${id}^{commit}`);
    // It may be an annotated tag's own id, but not a ref whose name looks like an id.
    return commit !== undefined && (isMeant(commit) || isMeant(await idOf(id))) ? commit : undefined;
  }

  async function findCommit(id: string): Promise<string | undefined> {
    if (!looksLikeCommit(id)) return undefined;
    let commit = await local(id);
    if (commit !== undefined) return commit;
    const isAlone = isUrgent && id.length >= 40 && mirror.exists() && fetcher.state !== 'failed';
    await (isAlone ? fetcher.commit(id).catch((error: unknown) => fetcher.after(error)) : fetcher.all());
    commit = await local(id);
    if (commit === undefined && fetcher.state === 'failed') throw fetcher.failure;
    if (commit !== undefined || id.length < 40 || isAlone) return commit;
    // No branch or tag reaches it.
    await fetcher.commit(id).catch(() => signal.throwIfAborted());
    return local(id);
  }

  return {
    remote,
    gitDir: mirror.gitDir,
    fetcher,
    refs,
    freshRefs,
    isFresh: (ref) => fetcher.isFresh(ref),
    tag,
    findCommit,
    async otherRef(ref) {
      const id = await fetcher.lookUp(ref);
      return id === undefined ? undefined : findCommit(id);
    },
    commit: (id) => readCommit(mirror.objects, id),
    async tree(commit) {
      mirror.markUsed();
      const tree = await mirror.treeOf(commit);
      return expand(tree, { access, gitDir: mirror.gitDir, timeout, signal, isUrgent, commit, repositories });
    },
    file: (commit, path) => readSmallFile(mirror.objects, commit, path),
  };
}
