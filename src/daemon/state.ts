import type { Config } from '../config/schema.js';
import type { Problem } from '../system/errors.js';
import type { Token } from '../http/auth.js';
import type { Log, Part } from '../engine/part.js';
import type { Engine } from '../engine/engine.js';

/** What the routes know of the running daemon. */
export interface Daemon {
  readonly engine: Engine;
  readonly log: Log;
  readonly parts: readonly Part[];
  readonly state: DaemonState;
}

export interface DaemonState {
  readonly startedAt: string;
  /** Whether the start-up sync has ended. */
  synced: boolean;
  tokens: readonly Token[];
  configLoadedAt: string;
  /** Why the config on disk is not the one in force. */
  configError: Problem | undefined;
  /** What the config asks for that takes a new start. */
  configWarning: Problem | undefined;
}

export function initialState(tokens: readonly Token[]): DaemonState {
  const now = new Date().toISOString();
  return {
    startedAt: now,
    synced: false,
    tokens,
    configLoadedAt: now,
    configError: undefined,
    configWarning: undefined,
  };
}

/** The socket is opened once, so these keys keep the value that they had at the start. */
export function restartWarning(started: Config, next: Config): Problem | undefined {
  const moved = started.listen.host !== next.listen.host || started.listen.port !== next.listen.port;
  const keys = [...(moved ? ['listen'] : []), ...(!started.tls === !next.tls ? [] : ['tls'])];
  if (keys.length === 0) return undefined;
  return {
    code: 'daemon_restart_needed',
    message: `Restart gitroots for the change of ${keys.join(' and ')} to apply.`,
  };
}
