import type { Log } from '../part.js';
import type { Identity } from './identity.js';
import { decode, keyOf, leaseMessage, type Lease } from './messages.js';
import type { Session } from './session.js';

/** `lost` means that another node was quicker. */
export type Claim = 'held' | 'lost' | Lease;

/** Takes or renews a target's restart lease, or gives the lease that is in the way. JetStream decides each race. */
export async function claim(
  session: Session,
  target: string,
  self: Identity,
  failed: boolean,
  log: Log,
): Promise<Claim> {
  const key = keyOf('restart', target);
  const entry = await session.leases.get(key);
  const lease = decode(leaseMessage, entry, log);
  // After a failed restart, any process of that node may try again.
  if (lease && lease.holder !== self.process && !(lease.failed && lease.node === self.fleet.node)) return lease;
  const ours: Lease = { node: self.fleet.node, holder: self.process, failed };
  return (await session.leases.replace(key, ours, entry?.revision ?? 0)) ? 'held' : 'lost';
}

export async function release(session: Session, target: string, self: Identity, log: Log): Promise<void> {
  const entry = await session.leases.get(keyOf('restart', target));
  if (entry && decode(leaseMessage, entry, log)?.holder === self.process) {
    await session.leases.kv.delete(entry.key, { previousSeq: entry.revision });
  }
}
