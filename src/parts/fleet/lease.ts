import type { Log } from '../../engine/part.js';
import type { Identity } from './identity.js';
import { decode, keyOf, leaseMessage, type Lease } from './messages.js';
import type { Session } from './session.js';

// Each process writes its claim under a key of its own, and the claim that JetStream stored first has the lease.
// A conditional write on one shared key would be shorter, but is not safe on Debian 12's NATS: see `oldCluster`.

/** `lost` means that the claim could not be read back. */
export type Claim = 'held' | 'lost' | Lease;

interface Stored extends Lease {
  readonly key: string;
  readonly revision: number;
}

const ownKey = (target: string, self: Identity): string => `${keyOf('restart', target)}.${self.process}`;

/** Takes a target's restart lease, or gives the claim that is in the way. */
export async function claim(session: Session, target: string, self: Identity, log: Log): Promise<Claim> {
  const own = ownKey(target, self);
  let claims = await readClaims(session, target, log);
  // A master that is down already may be tried again, by any process of its node and whichever others are down.
  const ownFailures = claims.filter(({ node, state }) => state === 'failed' && node === self.fleet.node);
  const isRival = ({ key, state }: Stored): boolean => key !== own && (state !== 'failed' || ownFailures.length === 0);
  let rival = claims.find(isRival);
  if (!rival) {
    const revision = await hold(session, target, self, 'asking');
    claims = await readClaims(session, target, log);
    // A renewal has a new revision, and is no longer `asking`.
    rival = claims.find((other) => isRival(other) && (other.revision < revision || other.state !== 'asking'));
    // A new leader that lacks our claim may lack an earlier one.
    if (!rival && !claims.some((one) => one.revision === revision)) return 'lost';
  }
  if (rival) {
    if (claims.some(({ key }) => key === own)) await release(session, target, self);
    return rival;
  }
  for (const { key } of ownFailures) if (key !== own) await session.leases.forget(key);
  return 'held';
}

/** Writes or renews this process's claim, and gives its revision. */
export function hold(session: Session, target: string, self: Identity, state: Lease['state']): Promise<number> {
  const lease: Lease = { node: self.fleet.node, state };
  return session.leases.kv.put(ownKey(target, self), JSON.stringify(lease));
}

export function release(session: Session, target: string, self: Identity): Promise<void> {
  return session.leases.forget(ownKey(target, self));
}

async function readClaims(session: Session, target: string, log: Log): Promise<Stored[]> {
  return (await session.leases.under(keyOf('restart', target))).flatMap((entry) => {
    const lease = decode(leaseMessage, entry, log);
    return lease ? [{ ...lease, key: entry.key, revision: entry.revision }] : [];
  });
}
