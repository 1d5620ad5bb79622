import pLimit from 'p-limit';
import { readSnapshot } from '../../store/index.js';
import { toProblem } from '../../system/errors.js';
import type { Context } from '../context.js';
import { refsToFetch } from '../hints.js';
import { waitingForRemotes } from '../layers.js';
import type { Source } from '../target.js';
import type { FetchedSource, Scope } from '../values.js';

const atOnce = 8;

/** Asks each source for as much as the scope needs. A source that is down fails the run, and the others go on. */
export function fetch(scope: Scope, context: Context): Promise<FetchedSource[]> {
  const { sources } = context.target;
  const session = scope.isUrgent ? context.session.urgent() : context.session;
  let done = 0;
  const fetchOne = async (source: Source): Promise<FetchedSource> => {
    const wanted = scope.fetch ?? refsToFetch(scope.hints, source.remote, sources);
    try {
      const { fetcher, freshRefs } = session.open(source.config.remote);
      if (wanted === 'all') await fetcher.all();
      else if (wanted !== 'none') {
        const refs = wanted.flatMap((one) =>
          typeof one === 'string' ? one : one.remote === source.remote ? (one.ref ?? []) : [],
        );
        await (scope.fetch && refs.length > 0 ? freshRefs(refs) : fetcher.some(refs, scope.isUrgent ?? false));
      }
      return { ...source, refs: fetcher.fetch.mirror.refs(), fetched: fetcher.state, fresh: fetcher.freshRefs() };
    } catch (error) {
      context.signal.throwIfAborted();
      const problem = { ...toProblem(error), remote: source.remote };
      if (problem.code === 'remote_empty' && source.config.optional && !isLive(source, context)) {
        context.warn({ ...problem, message: `${source.remote} has no branches, so it gives nothing.` });
        const refs = { branches: new Map(), tags: new Map() };
        return { ...source, refs, fetched: wanted === 'all' ? 'all' : 'some', fresh: 'all' };
      }
      context.fail(problem);
      return { ...source, refs: undefined, fetched: 'failed', fresh: new Set() };
    } finally {
      context.progress('fetch', ++done, sources.length);
    }
  };
  context.progress('fetch', 0, sources.length);
  return context.watch(waitingForRemotes(context, 'fetch', 'the sources'), () => pLimit(atOnce).map(sources, fetchOne));
}

function isLive({ remote }: Source, { target }: Context): boolean {
  const { live, lost } = readSnapshot(target.store);
  return [...live.values(), ...lost.values()].some((one) => one?.layers.some((layer) => layer.remote === remote));
}

/** Call it after reading the snapshot: another run may have fetched and deployed newer commits since the fetch. */
export function withLatestRefs(sources: readonly FetchedSource[], { session }: Context): FetchedSource[] {
  return sources.map((source) => ({
    ...source,
    refs: source.refs && (session.remembered(source.remote) ?? source.refs),
  }));
}
