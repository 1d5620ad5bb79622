import type { FleetConfig } from '../../config/sections/fleet.js';
import type { MemberReport } from './messages.js';
import type { Peer } from './presence.js';
import type { FleetView, NodeView } from './shapes.js';

type Environment = MemberReport['environments'][number];

export interface Place {
  readonly target: string;
  readonly name: string;
}

/** One node's side of one environment. */
interface Side {
  readonly peer: Peer;
  readonly target: MemberReport['targets'][number];
  readonly environment: Environment | undefined;
}

export const idOf = ({ target, name }: Place): string => `${target}/${name}`;

export function indexOf(report: MemberReport): Map<string, Environment> {
  return new Map(report.environments.map((environment) => [idOf(environment), environment]));
}

/** Node × environment. Nodes are compared only on the targets that both have. */
export function viewOf(fleet: FleetConfig, peers: readonly Peer[]): FleetView {
  const indexes = new Map(peers.map((peer) => [peer, indexOf(peer.report)]));
  const cells = new Map(peers.map((peer) => [peer, [] as NodeView['environments']]));
  const places = new Map<string, Place>([...indexes.values()].flatMap((index) => [...index]));
  const environments = [...places.keys()].sort().flatMap((id) => {
    const { target, name } = places.get(id) as Place;
    const sides = peers.flatMap((peer): Side[] => {
      const served = peer.report.targets.find((one) => one.name === target);
      return served ? [{ peer, target: served, environment: indexes.get(peer)?.get(id) }] : [];
    });
    const newest = sides.toSorted(byCredit)[0]?.environment;
    const lags = ({ environment }: Side): boolean => (environment?.content ?? null) !== (newest?.content ?? null);
    for (const side of sides) {
      const { commit = null, pinned = false, error } = side.environment ?? {};
      cells.get(side.peer)?.push({ target, name, commit, pinned, lags: lags(side), ...(error && { error }) });
    }
    const lagging = sides.filter((side) => side.peer.live && lags(side)).map(({ peer }) => peer.report.node);
    return [{ target, name, commit: newest?.commit ?? null, pinned: newest?.pinned ?? false, lagging }];
  });
  const nodes = peers.map((peer) => nodeView(peer, cells.get(peer) ?? []));
  const named = (wanted: NodeView['state']): string[] =>
    nodes.filter(({ state }) => state === wanted).map(({ name }) => name);
  const frozen = new Set(nodes.flatMap((one) => (one.state === 'silent' ? [] : one.frozen)));
  const ignoring_freeze = peers
    .filter(({ report }) => report.targets.some((target) => target.frozen === undefined && frozen.has(target.name)))
    .map(({ report }) => report.node);
  const ok = nodes.length > 0 && ignoring_freeze.length === 0 && nodes.every(({ state }) => state === 'agrees');
  const { name, node } = fleet;
  return {
    ok,
    name,
    node,
    connected: true,
    lagging: named('lags'),
    silent: named('silent'),
    ignoring_freeze,
    nodes,
    environments,
  };
}

export function aloneView(fleet: FleetConfig, message: string): FleetView {
  return { ...viewOf(fleet, []), connected: false, message };
}

/**
 * Whom to believe when nodes differ: a live node, then one without trouble, then the one that switched last. A node
 * that lacks the environment has either just removed it or not yet made it, so its last run stands for its switch.
 */
function byCredit(a: Side, b: Side): number {
  const troubled = (side: Side): number => Number(!!side.environment?.error || side.target.errors.length > 0);
  const time = (side: Side): number => Date.parse(side.environment?.live_at ?? side.target.last_run_at ?? '') || 0;
  return Number(b.peer.live) - Number(a.peer.live) || troubled(a) - troubled(b) || time(b) - time(a);
}

function nodeView({ report, live }: Peer, environments: NodeView['environments']): NodeView {
  const agreement = environments.some(({ lags }) => lags) ? 'lags' : 'agrees';
  return {
    name: report.node,
    state: live ? agreement : 'silent',
    reported_at: report.at,
    restart_owed: report.targets.filter((target) => target.restart_owed).map(({ name }) => name),
    errors: report.targets.flatMap(({ errors }) => errors),
    obeys_freezes: report.targets.every(({ frozen }) => frozen !== undefined),
    frozen: report.targets.filter(({ frozen }) => frozen).map(({ name }) => name),
    environments,
  };
}
