import type { Log } from '../../engine/part.js';
import type { Identity } from './identity.js';
import { nodeKey, type MemberReport } from './messages.js';
import type { Session } from './session.js';

export interface Peer {
  readonly report: MemberReport;
  /** Whether its sign of life has not yet expired. NATS judges that, so no clocks are compared. */
  readonly live: boolean;
}

const aliveKey = (node: string): string => `alive.${nodeKey(node)}`;

/** Every node that has reported, by name. */
export async function readPeers(session: Session): Promise<Peer[]> {
  const [signs, kept, reports] = await Promise.all([session.leases.keys(), session.nodes.keys(), session.reports()]);
  return [...reports]
    .flatMap(([key, { value }]) => (value && kept.has(key) && key === nodeKey(value.node) ? [value] : []))
    .sort((a, b) => a.node.localeCompare(b.node, 'en', { numeric: true }))
    .map((report) => ({ report, live: signs.has(aliveKey(report.node)) }));
}

export interface Presence {
  beat(session: Session): Promise<void>;
  leave(session: Session): Promise<void>;
}

export function createPresence({ fleet, process }: Identity, log: Log): Presence {
  const key = aliveKey(fleet.node);
  let beaten = false;
  let warned = false;
  return {
    async beat(session) {
      const last = beaten && !warned ? (await session.leases.get(key))?.text : undefined;
      if (last !== undefined && last !== process) {
        warned = true;
        const message = `Another daemon of the fleet is called ${fleet.node} too. Give each its own fleet.node.`;
        log.error(message, { code: 'fleet_node_clash' });
      }
      await session.leases.kv.put(key, process);
      beaten = true;
    },
    leave: (session) => session.leases.forget(key),
  };
}
