import type { Config } from '../../config/schema.js';
import type { PartContext } from '../../engine/part.js';
import { messageOf } from '../../system/errors.js';
import { watchFailures } from './auto-rollback.js';
import { Journal, journalFile } from './journal.js';
import { groupRuns, listNodes, type Query } from './list.js';
import { pageOf, readPage, writePages } from './pages.js';
import { readReport } from './read-report.js';
import type { LastRun, Report } from './shapes.js';
import { environmentTable, gaugesOf, overviewTables } from './show.js';

export type Service = ReturnType<typeof createService>;

/** What a daemon knows of nodes. */
export function createService(context: PartContext) {
  const { engine, log } = context;
  const journal = new Journal(journalFile(engine.config.state_dir));
  const onFailure = watchFailures(context, journal);
  const groups = (query?: Query) => groupRuns(engine.config, journal.all(), query);
  /** The pages that the fleet has yet to get. */
  const changed = new Set<string>();
  let isSaved = true;

  function add(runs: readonly LastRun[]): void {
    for (const run of runs) {
      const last = journal.get(run);
      // A node that has moved to another master leaves our page.
      if (run.master === undefined || (last && last.master === undefined)) changed.add(pageOf(run));
    }
    try {
      journal.add(runs);
      isSaved = true;
    } catch (error) {
      if (isSaved) log.error(`The nodes' runs are not saved: ${messageOf(error)}`);
      isSaved = false;
    }
    for (const run of runs) if (run.outcome !== 'ok') onFailure(run);
  }

  return {
    report: (config: Config, type: string, report: Report) => add([readReport(config, type, report, journal)]),
    list: (config: Config, query: Query, details: boolean) => listNodes(config, journal.all(), query, details),
    tables: () => overviewTables(groups()),
    environmentTables: (query: Query) => groups(query).map(environmentTable),
    gauges: () => gaugesOf(Object.keys(engine.config.targets), groups()),

    offer(all: boolean): Map<string, unknown> {
      const pages = writePages(all || changed.size > 0 ? journal.all() : [], all ? undefined : changed);
      changed.clear();
      return pages;
    },
    take(master: string, page: unknown): void {
      const news = readPage(master, page).filter((run) => run.time > (journal.get(run)?.time ?? 0));
      if (news.length > 0) add(news);
    },
  };
}
