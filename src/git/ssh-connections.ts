import { endsWithin, unlessAborted } from '../system/abort.js';
import type { SshLogin } from './ssh-access.js';
import { SshConnection } from './ssh-connection.js';

interface Kept {
  login: SshLogin;
  usedAt: number;
  connection: SshConnection;
}

/** A server that refuses us, or hangs up at once, is not asked for a shared connection again before this. */
const pauseMs = 10_000;
const loginPatienceMs = 10_000;
const unusedMs = 86_400_000;
const checkMs = 2000;

/** One shared connection for each host and set of credentials. One that ends is replaced before it is needed. */
export class SshConnections {
  private readonly kept = new Map<string, Kept>();
  private timer: NodeJS.Timeout | undefined;

  /** Gives nothing if there is none to be had: the command then connects by itself. `timeout` is in seconds. */
  async get(login: SshLogin, timeout: number, signal: AbortSignal): Promise<SshConnection | undefined> {
    if (signal.aborted) return undefined;
    const kept = this.kept.get(login.id) ?? { login, usedAt: 0, connection: new SshConnection(login) };
    this.kept.set(login.id, Object.assign(kept, { login, usedAt: performance.now() }));
    this.timer ??= setInterval(() => this.check(), checkMs).unref();
    const old = kept.connection;
    if (old.isOutdated() || (old.isRetired && (old.hasLoggedIn || ageOf(old) > pauseMs))) renew(kept);
    const { connection } = kept;
    const patience = Math.min(loginPatienceMs, timeout * 500) - ageOf(connection);
    if (!connection.hasLoggedIn) await endsWithin(Math.max(patience, 0), unlessAborted(connection.settled, signal));
    return connection.hasLoggedIn && !connection.isRetired ? connection : undefined;
  }

  /** Leaves a connection to the commands that are on it, and opens another for those to come. */
  replace(connection: SshConnection): void {
    for (const kept of this.kept.values()) if (kept.connection === connection) renew(kept);
  }

  /** Each ends with the commands that are on it. A later command opens a new one. */
  close(): void {
    for (const { connection } of this.kept.values()) connection.retire();
    this.kept.clear();
    clearInterval(this.timer);
    this.timer = undefined;
  }

  private check(): void {
    for (const [id, kept] of this.kept) {
      const { connection } = kept;
      const isUnused = performance.now() - kept.usedAt > unusedMs;
      if (isUnused || connection.isOutdated()) connection.retire();
      if (isUnused) this.kept.delete(id);
      // A login that has failed is not repeated unasked: a server may ban us for that.
      else if (connection.isRetired && connection.hasLoggedIn && ageOf(connection) > pauseMs) renew(kept);
    }
  }
}

const ageOf = ({ startedAt }: SshConnection): number => performance.now() - startedAt;

function renew(kept: Kept): void {
  kept.connection.retire();
  kept.connection = new SshConnection(kept.login);
}
