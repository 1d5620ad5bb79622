import pLimit from 'p-limit';
import { toProblem } from '../../system/errors.js';
import type { SessionRepository } from '../../git/session.js';
import type { SourceState } from '../../plan/environments.js';
import { progress, type RunState } from '../run-state.js';
import type { Source } from '../target.js';

export interface FetchedSource extends SourceState {
  readonly fetched: ReturnType<SessionRepository['fetched']>;
}

const atOnce = 8;

/** Another run may have fetched and deployed newer commits while this one waited for the lock. */
export function withLatestRefs(run: RunState, sources: readonly FetchedSource[]): FetchedSource[] {
  return sources.map((source) => ({
    ...source,
    refs: source.refs && (run.session.open(source.config.remote).known() ?? source.refs),
  }));
}

/** Each source with its refs: fresh ones as far as the hints ask, or with `everything` in any case. */
export function fetchSources(run: RunState, { everything = false } = {}): Promise<FetchedSource[]> {
  const { sources } = run.target;
  const offline = run.request.task?.type === 'rollback';
  let done = 0;
  const fetch = async (source: Source): Promise<FetchedSource> => {
    try {
      const repository = run.session.open(source.config.remote);
      const refs = offline ? repository.known() : await (everything ? repository.allRefs() : repository.refs());
      return { ...source, refs, fetched: repository.fetched() };
    } catch (error) {
      run.stopping.throwIfAborted();
      run.report.fail({ ...toProblem(error), remote: source.remote });
      return { ...source, refs: undefined, fetched: 'failed' };
    } finally {
      progress(run, 'fetch', ++done, sources.length);
    }
  };
  progress(run, 'fetch', 0, sources.length);
  return run.report.time('fetch', () => pLimit(atOnce).map(sources, fetch));
}
