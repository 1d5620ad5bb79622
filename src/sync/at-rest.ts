import { pinsName } from '../store/pins.js';
import { twinTexts } from '../store/twin-file.js';
import { readText } from '../system/files.js';
import { isFull, standsAlone } from './hints.js';
import { wakeBy, type RunState } from './run-state.js';
import type { EnvironmentResult } from './run.js';
import type { Target } from './target.js';
import { toldName } from './told.js';

// Most resyncs find what the last one found. If that one had nothing to do, and all that it read is still the same, then
// its result stands, and no plan is made.

/** All that a resync reads. Refs and listings are the same objects for as long as they are unchanged. */
type Reading = readonly unknown[];

interface Rest {
  readonly reading: Reading;
  readonly results: ReadonlyMap<string, EnvironmentResult>;
  readonly wakeAt: number;
}

const rests = new WeakMap<Target, Rest>();
const remotesByListing = new WeakMap<object, readonly string[]>();

/** For a plain resync, after its fetch and under the lock. */
export function takeReading(run: RunState): Reading | undefined {
  const { target, hints, request, mirrors } = run;
  const isPlain = hints.every((hint) => isFull(hint) && !standsAlone(hint));
  if (request.task || !run.full || !isPlain || run.report.errors.size > 0) return undefined;
  const occupants = target.listing.current();
  let remotes = remotesByListing.get(occupants);
  if (remotes === undefined) {
    const layers = [...occupants.values()].flatMap((one) => (one.kind === 'live' ? one.generation.layers : []));
    // Only the Forge knows whether such a layer is current.
    if (layers.some(({ detail }) => detail?.follows !== undefined)) return undefined;
    remotes = [...new Set([...target.sources, ...layers].flatMap(({ remote }) => remote ?? []))];
    remotesByListing.set(occupants, remotes);
  }
  return [
    occupants,
    ...remotes.map((remote) => mirrors.of(remote).refs()),
    ...twinTexts(target.store, toldName),
    ...twinTexts(target.store, pinsName),
    target.configFile && readText(target.configFile),
  ];
}

/** Reports the last result again if it stands, and says whether it did. */
export function repeatRest(run: RunState): boolean {
  const [rest, { reading }] = [rests.get(run.target), run];
  if (!rest || !reading || Date.now() >= rest.wakeAt) return false;
  if (reading.length !== rest.reading.length || reading.some((part, at) => part !== rest.reading[at])) return false;
  for (const [key, result] of rest.results) run.report.results.set(key, result);
  wakeBy(run, rest.wakeAt);
  run.sawAll = true;
  return true;
}

/** At the very end of a run, remembers it if it had nothing to do, nothing to say and nothing owed. */
export function noteRest(run: RunState): void {
  const { target, report, reading, wakeAt } = run;
  if (reading === undefined) return;
  const { told } = run.ledger();
  const isIdle =
    [...report.results.values()].every(({ action }) => action === 'unchanged' || action === 'held') &&
    report.errors.size + report.warnings.size + report.drift.length + told.leaving.length === 0 &&
    !(report.restarted || report.flushed || told.restart || told.rejected);
  // A module that follows a branch has to be asked each time.
  const askedOthers = run.session
    .opened()
    .some((one) => one.fetched() !== 'nothing' && !target.sources.some(({ remote }) => remote === one.remote));
  if (isIdle && !askedOthers) rests.set(target, { reading, results: report.results, wakeAt });
}
