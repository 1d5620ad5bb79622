import { z } from 'zod';
import { identifier } from '../../config/fields.js';
import type { Log, Part } from '../../engine/part.js';
import { messageOf } from '../../system/errors.js';
import type { Identity } from './identity.js';
import { decode, keyOf, type MemberReport } from './messages.js';
import type { Session } from './session.js';

// Other parts' data goes through the buckets that a fleet's NATS user may already use.

/** No master's key starts like this. */
const prefix = 'part=';
const pageMessage = z.object({ node: identifier, part: z.string(), page: z.unknown() });

/** Gives a function that publishes the parts' changed pages, and hands them those of the other masters. */
export function sharePages({ fleet: { node } }: Identity, parts: readonly Part[], log: Log) {
  let joined: Session | undefined;
  let place = 0;
  let hasFailed = false;

  async function exchange(session: Session, all: boolean): Promise<void> {
    const sharing = parts.flatMap(({ shared }) => shared ?? []);
    for (const entry of await session.nodes.under(prefix, place)) {
      place = entry.revision;
      const message = decode(pageMessage, entry, log);
      if (message && message.node !== node)
        await sharing.find(({ name }) => name === message.part)?.take(message.node, message.page);
    }
    // An older release reads each entry as a master's report, and passes over a valid one under another key.
    const report: MemberReport = { node, at: new Date().toISOString(), done: 0, targets: [], environments: [] };
    for (const { name: part, offer } of sharing) {
      for (const [key, page] of offer(all))
        await session.nodes.kv.put(`${prefix}.${keyOf(node, part, key)}`, JSON.stringify({ ...report, part, page }));
    }
  }

  /** It never throws: a full bucket must not cut this master off from hints and pins. */
  return async (session: Session): Promise<void> => {
    const isNew = session !== joined;
    if (isNew) [joined, place] = [session, 0];
    try {
      await exchange(session, isNew || hasFailed);
      hasFailed = false;
    } catch (error) {
      if (!hasFailed) log.warn(`The nodes' runs are not shared with the fleet for now: ${messageOf(error)}`);
      hasFailed = true;
    }
  };
}

/** Whether this process is the first to ask for `deed` within `node_timeout`. It works as the restart lease does. */
export async function claimOnce({ leases }: Session, deed: string, { process }: Identity): Promise<boolean> {
  const key = keyOf('once', deed);
  const own = `${key}.${process}`;
  if ((await leases.under(key)).length === 0) await leases.kv.put(own, '{}');
  return (await leases.under(key))[0]?.key === own;
}
