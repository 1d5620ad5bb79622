import { setTimeout as sleep } from 'node:timers/promises';
import type { Run } from '../../sync/run.js';
import type { MemberReport } from './messages.js';
import type { Peer } from './presence.js';
import type { FleetOutcome } from './shapes.js';
import { idOf, indexOf, type Place } from './view.js';

export interface Sources {
  readonly node: string;
  /** In milliseconds. */
  readonly timeLimit: number;
  /** What is live here now. */
  own(): MemberReport;
  /** Syncs here again, and so sends a new hint. */
  resync(places: readonly Place[]): Promise<unknown>;
  look(): Promise<Sight>;
}

export type Sight =
  | { readonly trouble: string; readonly passing: boolean }
  | {
      readonly peers: readonly Peer[];
      /** The revision of the last hint from here. */
      readonly sent: number;
      /** Whether NATS has just come back, so that silent nodes may be about to as well. */
      readonly early: boolean;
    };

const pollMs = 100;

/** Waits until each live node has finished its own run, and compares what it then has with what is live here. */
export async function awaitFleet(run: Run, sources: Sources, signal: AbortSignal): Promise<FleetOutcome> {
  const deadline = performance.now() + sources.timeLimit;
  const isOver = (): boolean => signal.aborted || performance.now() >= deadline;
  const places = run.environments;
  const accepted = new Set<string>();
  const mark = (place: Place, index: ReturnType<typeof indexOf>): string =>
    `${index.get(idOf(place))?.content ?? null} ${idOf(place)}`;
  const lacks = ({ report }: Peer): Place[] => {
    const index = indexOf(report);
    return places.filter((place) => serves(report, place.target) && !accepted.has(mark(place, index)));
  };

  // A node that differs may have fetched a later push. Git settles that: sync here again, for as long as it finds more.
  for (let round = 1; ; round++) {
    const [before, own] = [accepted.size, indexOf(sources.own())];
    for (const place of places) accepted.add(mark(place, own));
    const sight = await awaitRuns(run, sources, isOver);
    if ('trouble' in sight) {
      const message = `${sources.node} is alone, so it cannot tell what the other nodes have. ${sight.trouble}`;
      return { ok: false, code: 'fleet_alone', message, agreeing: [], lagging: [], silent: [] };
    }
    const missing = othersIn(sight.peers, run, sources.node).flatMap((peer) => (peer.live ? lacks(peer) : []));
    if (missing.length === 0 || isOver() || (round > 1 && accepted.size === before)) {
      return outcomeOf(othersIn(sight.peers, run, sources.node), sources.node, lacks);
    }
    await sources.resync(missing);
  }
}

async function awaitRuns(run: Run, sources: Sources, isOver: () => boolean): Promise<Sight> {
  let wanted: number | undefined;
  for (; ; await sleep(pollMs)) {
    const sight = await sources.look();
    if (isOver() || ('trouble' in sight && !sight.passing)) return sight;
    if ('trouble' in sight) continue;
    // Later hints are not ours to wait for.
    const revision = (wanted = Math.min(wanted ?? Infinity, sight.sent));
    const isBusy = ({ live, report }: Peer): boolean => (live ? report.done < revision : sight.early);
    const restarting = sight.peers.some(({ live, report }) => live && isAboutToRestart(report, run));
    if (!restarting && !othersIn(sight.peers, run, sources.node).some(isBusy)) return sight;
  }
}

/** A Salt master serves a new environment only after its restart. One that has failed is not waited for. */
function isAboutToRestart({ targets }: MemberReport, run: Run): boolean {
  return targets.some(
    ({ name, restart_owed, errors }) => run.targets.includes(name) && restart_owed && errors.length === 0,
  );
}

function outcomeOf(peers: readonly Peer[], self: string, lacks: (peer: Peer) => Place[]): FleetOutcome {
  const names = (some: readonly Peer[]): string[] => some.map(({ report }) => report.node);
  const behind = peers.filter((peer) => peer.live && lacks(peer).length > 0);
  const agreeing = [self, ...names(peers.filter((peer) => peer.live && !behind.includes(peer)))].sort();
  const lists = { agreeing, lagging: names(behind), silent: names(peers.filter(({ live }) => !live)) };
  if (behind.length === 0) return { ok: true, ...lists };
  const message = behind.map((peer) => describeLag(peer.report, lacks(peer))).join('\n');
  return { ok: false, code: 'fleet_lagging', message, ...lists };
}

function describeLag(report: MemberReport, places: readonly Place[]): string {
  const index = indexOf(report);
  const errors = places.flatMap((place) => [
    index.get(idOf(place))?.error,
    report.targets.find(({ name }) => name === place.target)?.errors[0],
  ]);
  const list = places.slice(0, 5).map(idOf).join(', ') + (places.length > 5 ? ` and ${places.length - 5} more` : '');
  return `${report.node} lags in ${list}. ${errors.find(Boolean)?.message ?? 'See "gitroots status" there.'}`;
}

function othersIn(peers: readonly Peer[], run: Run, self: string): Peer[] {
  return peers.filter(({ report }) => report.node !== self && run.targets.some((target) => serves(report, target)));
}

function serves(report: MemberReport, target: string): boolean {
  return report.targets.some(({ name }) => name === target);
}
