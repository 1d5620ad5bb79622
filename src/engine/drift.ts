import { join } from 'node:path';
import { linkPath, type Edit, type Store } from '../store/index.js';
import type { Report } from '../sync/report.js';
import { countDrift } from '../sync/run.js';

/** Beyond this many entries, a run lists one for each further environment, and counts the rest. */
const mostListed = 100;

/** Adds one tree's hand edits to the run. */
export function reportEdits(
  report: Report,
  store: Store,
  environment: string,
  edits: readonly Edit[],
  repaired: boolean,
): void {
  const root = linkPath(store, environment);
  // An edit in place may be both in the tree that a push has replaced and in the new one.
  const known = new Set(report.drift.flatMap((one) => (one.environment === environment ? one.path : [])));
  const news = known.size > 0 ? edits.filter(({ path }) => !known.has(join(root, path))) : edits;
  // Among thousands of changed modes, the one real edit must not go unseen.
  const listed = [...news.filter(({ kept }) => kept), ...news.filter(({ kept }) => !kept)].slice(
    0,
    Math.max(1, mostListed - report.drift.length),
  );
  const unlisted = news.length - listed.length;
  const drift = listed.map((edit, at) => {
    const isLast = unlisted > 0 && at === listed.length - 1;
    return { environment, ...edit, path: join(root, edit.path), repaired, ...(isLast && { unlisted }) };
  });
  report.add({ drift });
}

/** Says of each drift whether it is gone. What remains fails the run. */
export function judgeDrift(report: Report): void {
  for (const environment of new Set(report.drift.map((drift) => drift.environment))) {
    const own = report.drift.filter((drift) => drift.environment === environment);
    const first = own.find(({ repaired }) => !repaired) ?? own[0];
    if (first === undefined || (environment === undefined && first.repaired)) continue;
    const how = first.kind === 'missing' ? 'is missing' : `was ${first.kind} by hand`;
    const more = countDrift(own) - 1;
    const what = `${first.path} ${how}${more > 0 ? `, and ${more} more` : ''}`;
    // Where a repair has failed, its own message has the way out.
    const advice = report.results.get(environment ?? '')?.action === 'failed' ? '' : ' Run "gitroots verify --repair".';
    const kept = first.kept ? `; the edited version is at ${first.kept}` : '';
    if (first.repaired)
      report.warn({ code: 'drift_repaired', message: `${what}. It is repaired${kept}.`, environment });
    else report.fail({ code: 'drift', message: `${what}.${advice}`, environment });
  }
}
