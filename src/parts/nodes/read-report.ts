import type { Config } from '../../config/schema.js';
import { selectTargets } from '../../config/select-targets.js';
import { UsageError } from '../../system/errors.js';
import { redact } from '../../system/secrets.js';
import type { Journal } from './journal.js';
import { mostDetail, type LastRun, type Report } from './shapes.js';
import { findLive, findVersion, versionsOf } from './versions.js';

/** Works out which code a report is about, and how the node fared on the code before. */
export function readReport(config: Config, type: string, report: Report, journal: Journal): LastRun {
  const { node: name, outcome, failures, detail, version = '', seconds } = report;
  const places = selectTargets(config, report.target).flatMap(([target, keys]) =>
    keys.type === type ? { target, dir: keys.dir, live: findLive(keys.dir, report.environment) } : [],
  );
  const place = places.find(({ live }) => live) ?? places[0];
  if (place === undefined)
    throw new UsageError(
      'unknown_target',
      `Found no ${type} target for this report. Check its target, and the token's.`,
    );

  const { target, dir, live } = place;
  const [environment, time] = [live?.environment ?? report.environment, Date.now()];
  // A cached catalog names the old code, and it is the new code that has failed.
  const ran = findVersion(
    live ? versionsOf(dir, live) : [],
    outcome === 'cached' ? '' : version,
    time - seconds * 1000,
  );
  return {
    ...{ target, name, environment, time, outcome, failures, ...ran },
    fine_on: fineOn(journal.get({ target, name }), environment, ran.content),
    // Copied, as a slice would keep the whole text in memory.
    detail: detail && outcome !== 'ok' ? Buffer.from(redact(detail).slice(0, mostDetail)).toString() : undefined,
  };
}

function fineOn(last: LastRun | undefined, environment: string, content: string | undefined): string | undefined {
  if (last?.environment !== environment) return undefined;
  if (last.content === content) return last.fine_on;
  return last.outcome === 'ok' ? last.content : undefined;
}
