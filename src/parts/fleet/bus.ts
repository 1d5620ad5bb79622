import type { NatsConnection } from '@nats-io/transport-node';
import type { FleetConfig } from '../../config/sections/fleet.js';
import { messageOf } from '../../system/errors.js';
import type { Log } from '../../engine/part.js';
import { Unreachable } from '../../system/srv/service.js';
import { redact } from '../../system/secrets.js';
import { createConnector } from './connect.js';
import { bellSubject, openSession, type Session } from './session.js';

export interface Bus {
  /** Connects if need be. It throws `Unreachable` if no server answers; any failure ends the session. */
  use<T>(work: (session: Session) => Promise<T>): Promise<T>;
  close(): Promise<void>;
}

/** A daemon's `listen` is called when the connection is lost, and with the name of each node that rings. */
export function createBus(fleet: FleetConfig, log: Log, listen?: (node?: string) => void): Bus {
  const connector = createConnector(fleet);
  let nats: NatsConnection | undefined;
  let current: Promise<Session> | undefined;
  let opening = false;
  let closed = false;

  async function open(): Promise<Session> {
    if (!closed && (!nats || nats.isClosed())) nats = await connect();
    if (closed || !nats) {
      await nats?.close();
      throw new Unreachable('The connection was closed.');
    }
    try {
      return await openSession(nats, fleet, listen !== undefined, log);
    } catch (error) {
      // This server may be the one that is cut off from its cluster.
      if (nats.info?.cluster) connector.shun();
      const failed = nats;
      nats = undefined;
      await failed.close();
      throw error;
    }
  }

  async function connect(): Promise<NatsConnection> {
    const connection = await connector.connect();
    connection.subscribe(bellSubject(fleet), {
      callback: (error, message) => (error ? undefined : listen?.(message.string())),
    });
    void connection.closed().then(() => {
      if (opening || connection !== nats) return;
      current = undefined;
      listen?.();
    });
    return connection;
  }

  return {
    async use(work) {
      if (!current) {
        opening = true;
        current = open().finally(() => (opening = false));
      }
      const session = current;
      try {
        return await work(await session);
      } catch (error) {
        if (current === session) current = undefined;
        throw error;
      }
    },
    async close() {
      closed = true;
      await nats?.close();
    },
  };
}

/** Why `use` failed, and what to check. */
export function explain(error: unknown): string {
  const reason = redact(messageOf(error));
  if (error instanceof Unreachable) return `No NATS server takes the connection. ${reason}`;
  if (/storage|maximum bytes|max bytes|number of streams/i.test(reason))
    return `JetStream has no room for the fleet's buckets (${reason}). Raise the limits of its account, or of the bucket.`;
  return /peers|insufficient resources|replicas/i.test(reason)
    ? `JetStream cannot place the fleet's buckets (${reason}). Start its other servers, or lower fleet.replicas.`
    : `JetStream failed (${reason}). Check that it is on, open to this user, and that most of its servers are up.`;
}
