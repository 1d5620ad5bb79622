import { LRUCache } from 'lru-cache';
import type { Engine } from '../../engine/engine.js';
import { describeMove } from '../../plan/moved.js';
import type { HistoryEntry } from '../../store/index.js';
import { endsWithin } from '../../system/abort.js';
import { messageOf } from '../../system/errors.js';
import { redact } from '../../system/secrets.js';
import { short } from './text.js';

const shown = { commits: 20, files: 200 };
/** Generations that are no longer kept are read from git, which may be slow. A later update then has the answer. */
const patienceMs = 1000;
const retryMs = 30_000;

export type FindChanges = (target: string, before: HistoryEntry, after: HistoryEntry) => Promise<object>;

/** What a deploy changed never changes, so each is worked out once, however often the page asks. */
export function changesFinder(engine: Engine): FindChanges {
  const known = new LRUCache<string, Promise<object>>({ max: 50 });

  async function compare(target: string, environment: string, from: string, to: string): Promise<object> {
    const { diff } = await import('../../engine/diff/index.js');
    const { commits, commits_complete, layers, files } = await diff(engine.config, environment, { target, from, to });
    return {
      layers: layers.filter(({ name }) => !commits.some(({ source }) => source === name)).map(describeMove),
      commits: commits.slice(0, shown.commits).map((one) => ({ ...one, short: short(one.commit) })),
      moreCommits: !commits_complete || commits.length > shown.commits,
      files: files.slice(0, shown.files),
      moreFiles: Math.max(0, files.length - shown.files),
      note: files.length === 0 ? 'No file differs.' : undefined,
    };
  }

  return async (target, { generation: from }, { environment, generation: to }) => {
    const key = `${target} ${from} ${to}`;
    const changes =
      known.get(key) ??
      compare(target, environment, from, to).catch((error: unknown) => {
        setTimeout(() => known.delete(key), retryMs).unref();
        return { note: `The changes are not available: ${redact(messageOf(error))}` };
      });
    known.set(key, changes);
    return (await endsWithin(patienceMs, changes)) ? changes : { note: 'Comparing…' };
  };
}
