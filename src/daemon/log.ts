import { pino, type Level } from 'pino';
import type { Log } from '../engine/part.js';
import { redact } from '../system/secrets.js';

export interface DaemonLog extends Log {
  setLevel(level: Level): void;
}

/** One JSON object a line, on stderr. */
export function createLog(level: Level): DaemonLog {
  // A full disk or a reader that has gone costs log lines, not the daemon.
  process.stderr.on('error', () => {});
  const logger = pino(
    { level, base: null, timestamp: pino.stdTimeFunctions.isoTime, formatters: { level: (name) => ({ level: name }) } },
    process.stderr,
  );
  const at =
    (name: keyof Log) =>
    (message: string, fields: object = {}): void => {
      if (logger.isLevelEnabled(name)) logger[name](masked(fields), '%s', redact(message));
    };
  return {
    debug: at('debug'),
    info: at('info'),
    warn: at('warn'),
    error: at('error'),
    setLevel(next) {
      logger.level = next;
    },
  };
}

/** Masks value by value: masking the finished line could break its JSON. */
function masked(fields: object): object {
  const json = JSON.stringify(fields, (_, value: unknown) => {
    if (value instanceof Error) return redact(value.stack ?? value.message);
    return typeof value === 'string' ? redact(value) : value;
  });
  return JSON.parse(json) as object;
}
