import { isAbsolute } from 'node:path';
import pLimit from 'p-limit';
import { loadConfig } from '../config/load.js';
import { messageOf, toProblem } from '../system/errors.js';
import type { Server } from '../http/server.js';
import { redact } from '../system/secrets.js';
import { watchFiles } from '../triggers/watcher-files.js';
import { readCertificate } from './credentials.js';
import { restartWarning, type Daemon } from './state.js';
import { readApiTokens } from './tokens.js';

export interface Reloader {
  /** Reloads happen one after the other. Never rejects. */
  reload(): Promise<void>;
  stop(): Promise<void>;
}

/** Reloads when a file of the config changes. All is read and checked first, so a broken edit changes nothing. */
export async function startReloader(daemon: Daemon, server: Server, applied: () => void): Promise<Reloader> {
  const { engine, log, parts, state } = daemon;
  const started = engine.config;
  const watcher = watchFiles(() => void reload(), log);
  const inTurn = pLimit(1);
  let stopped = false;

  async function attempt(): Promise<void> {
    if (stopped) return;
    const next = loadConfig(started.file);
    // Both sets: if this edit is refused, creating the file that it lacks is the next one.
    await watcher.follow([...filesOf(engine.config), ...filesOf(next)]);
    const tokens = readApiTokens(next);
    const certificate = readCertificate(next);
    for (const part of parts) await part.checkConfig?.(next);
    engine.reconfigure(next);

    if (certificate) server.setCertificate(certificate);
    state.tokens = tokens;
    applied();
    for (const result of await Promise.allSettled(parts.map(async (part) => part.reload?.()))) {
      if (result.status === 'rejected') log.error(messageOf(result.reason));
    }
    await watcher.follow(filesOf(next));
    state.configLoadedAt = new Date().toISOString();
    state.configError = undefined;
    state.configWarning = restartWarning(started, next);
    log.info('config reloaded');
    if (state.configWarning) log.warn(state.configWarning.message, { code: state.configWarning.code });
    if (!stopped) engine.request({ trigger: 'reload' });
  }

  function refuse(error: unknown): void {
    const { code, message } = toProblem(error);
    state.configError = { code, message: redact(message) };
    log.error(`The config was not reloaded, and the last good one stays: ${message}`, { code });
  }

  function reload(): Promise<void> {
    return inTurn(() => attempt().catch(refuse));
  }

  await watcher.follow(filesOf(started));
  return {
    reload,
    async stop() {
      stopped = true;
      await inTurn(() => {});
      await watcher.stop();
    },
  };
}

/** `config_file` is not among them: gitroots writes that one. */
const fileKey = /^(?:file|template|cert|key|ca|(?!config_file$).+_file)$/;

/** The config file, and the templates, secrets and certificates that it names. */
function filesOf(value: unknown, key = ''): string[] {
  if (typeof value === 'string') return fileKey.test(key) && isAbsolute(value) ? [value] : [];
  if (Array.isArray(value)) return value.flatMap((item) => filesOf(item, key));
  return value instanceof Object ? Object.entries(value).flatMap(([name, item]) => filesOf(item, name)) : [];
}
