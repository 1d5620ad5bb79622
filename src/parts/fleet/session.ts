import { jetstreamManager } from '@nats-io/jetstream';
import type { NatsConnection, ServerInfo } from '@nats-io/transport-node';
import type { FleetConfig } from '../../config/sections/fleet.js';
import type { Log } from '../../engine/part.js';
import { messageOf } from '../../system/errors.js';
import { openBucket, type Bucket, type BucketOptions, type Entry } from './bucket.js';
import { decisionMessage, decode, freezeMessage, freezePrefix, keyOf, reportMessage } from './messages.js';
import type { Decision, FreezeMessage, MemberReport } from './messages.js';
import { replicate, type Replica } from './replica.js';

/** The fleet's state in NATS, for as long as nothing fails. After a failure, all of it is read again. */
export interface Session {
  /** The last hints, under one key. */
  readonly hints: Bucket;
  /** The last pin or unpin, and the last freeze or thaw, of each environment. */
  readonly pins: Bucket;
  /** Each node's report, and the pages of its other parts. */
  readonly nodes: Bucket;
  /** What expires unless it is renewed: each node's sign of life, and each claim to a restart. */
  readonly leases: Bucket;
  readonly maxPayload: number;
  decisions(): Promise<Replica<Decision>>;
  freezes(): Promise<Replica<FreezeMessage>>;
  reports(): Promise<Replica<MemberReport>>;
  /** Tells the other nodes to look at the buckets now. One that misses it looks at its next heartbeat. */
  ring(): Promise<void>;
}

const reportLifetime = 7 * 86400;

export function bellSubject(fleet: FleetConfig): string {
  return `gitroots.${fleet.name}.changed`;
}

export function isOldCluster(server: ServerInfo | undefined): boolean {
  return !!server?.cluster && server.version.localeCompare('2.9.21', 'en', { numeric: true }) < 0;
}

/** Creates the buckets that are missing. Only a daemon changes the settings of those that exist. */
export async function openSession(
  nats: NatsConnection,
  fleet: FleetConfig,
  daemon: boolean,
  log: Log,
): Promise<Session> {
  // A request that is lost in an election must leave time to renew a lease.
  const timeout = Math.min(5000, (fleet.node_timeout * 1000) / 3);
  const manager = await jetstreamManager(nats, { checkAPI: false, timeout });
  const replicas = fleet.replicas ?? (nats.info?.cluster ? 3 : 1);
  const enforce = { ttl: daemon, replicas: daemon && fleet.replicas !== undefined };
  const open = (kind: string, options: Pick<BucketOptions, 'mebibytes' | 'history' | 'ttl'>): Promise<Bucket> =>
    openBucket(manager, `gitroots_${fleet.name}_${kind}`, {
      ...options,
      replicas,
      oldCluster: isOldCluster(nats.info),
      enforce,
    }).catch((error: unknown) => {
      throw new Error(`${messageOf(error)}, for the ${kind} bucket on ${nats.getServer()}`, { cause: error });
    });
  const [hints, pins, nodes, leases] = await Promise.all([
    open('hints', { mebibytes: 4, history: 64 }),
    open('pins', { mebibytes: 4 }),
    open('nodes', { mebibytes: 16, ttl: reportLifetime }),
    open('leases', { mebibytes: 1, ttl: fleet.node_timeout }),
  ]);
  const isFreeze = ({ key }: Entry): boolean => key.startsWith(freezePrefix);
  const decisionIn = (entry: Entry): Decision | undefined => {
    const inPlace = decisionMessage.refine(({ target, environment }) => keyOf(target, environment) === entry.key, {
      path: ['environment'],
    });
    return decode(inPlace, entry, log);
  };
  return {
    hints,
    pins,
    nodes,
    leases,
    maxPayload: nats.info?.max_payload ?? 2 ** 20,
    decisions: replicate(pins, (entry) => (isFreeze(entry) ? undefined : decisionIn(entry))),
    freezes: replicate(pins, (entry) => (isFreeze(entry) ? decode(freezeMessage, entry, log) : undefined)),
    reports: replicate(nodes, (entry) => decode(reportMessage, entry, log)),
    async ring() {
      nats.publish(bellSubject(fleet), fleet.node);
      await nats.flush();
    },
  };
}
