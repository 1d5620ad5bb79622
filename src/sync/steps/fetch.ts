import pLimit from 'p-limit';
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
    try {
      const { fetcher, freshRefs } = session.open(source.config.remote);
      const wanted = scope.fetch ?? refsToFetch(scope.hints, source.remote, sources);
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
      context.fail({ ...toProblem(error), remote: source.remote });
      return { ...source, refs: undefined, fetched: 'failed', fresh: new Set() };
    } finally {
      context.progress('fetch', ++done, sources.length);
    }
  };
  context.progress('fetch', 0, sources.length);
  return context.watch(waitingForRemotes(context, 'fetch', 'the sources'), () => pLimit(atOnce).map(sources, fetchOne));
}

/** Call it after reading the snapshot: another run may have fetched and deployed newer commits since the fetch. */
export function withLatestRefs(sources: readonly FetchedSource[], { session }: Context): FetchedSource[] {
  return sources.map((source) => ({
    ...source,
    refs: source.refs && (session.remembered(source.remote) ?? source.refs),
  }));
}
