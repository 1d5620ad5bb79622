import type { Config } from '../config/schema.js';
import { messageOf, toProblem } from '../system/errors.js';
import { createApp, type Refusal } from '../http/app.js';
import { recordRefusal } from './routes/audit.js';
import { allRoutes } from './routes/index.js';
import { listen } from '../http/server.js';
import { startWebhooks } from './routes/webhooks.js';
import { startParts } from '../parts/index.js';
import { prepareStandby } from '../system/standby.js';
import { watchFreezes } from '../triggers/freezes.js';
import { startSchedule } from '../triggers/schedule.js';
import { watchTargets } from '../triggers/watcher.js';
import { describeWait } from '../engine/activity.js';
import { describeDeed } from '../engine/audit/entry.js';
import { createEngine } from '../engine/create.js';
import { readCertificate } from './credentials.js';
import { logRun } from './log-run.js';
import { createLog } from './log.js';
import { trimWhenQuiet } from './memory.js';
import { createMetrics } from './metrics.js';
import { startReloader } from './reload.js';
import type { Signals } from './signals.js';
import { initialState, type Daemon } from './state.js';
import { readApiTokens } from './tokens.js';
import { createStatusCache } from './status-cache.js';
import { systemdNotifier } from './systemd.js';
import { version } from './version.js';

/** Runs the daemon until it is told to stop. */
export async function serve(config: Config, signals: Signals): Promise<void> {
  const log = createLog(config.log_level);
  const notify = systemdNotifier(log);
  const state = initialState(readApiTokens(config));
  const certificate = readCertificate(config);
  const engine = createEngine(config);
  const trouble = (error: unknown): void => log.error(messageOf(error), { code: toProblem(error).code });
  engine.events.on('run', (run) => logRun(log, run)).on('trouble', trouble);
  engine.events.on('waiting', (work) =>
    log.info(describeWait(work), { code: 'waiting', run: work.run, step: work.step }),
  );
  engine.events.on('audit', (entry) => {
    const { actor, action, target, environment, refused } = entry;
    if (!refused) log.info(`${actor} asked for ${describeDeed(entry)}`, { actor, action, target, environment });
  });
  engine.events.on('run', prepareStandby);
  // Node's own report would bypass the masking of secrets. Ending is safe at any instant.
  process.on('uncaughtException', (error) => {
    log.error('crashed', { error });
    process.exit(1);
  });

  /** Undone from last to first. */
  const undo: (() => unknown)[] = [() => engine.close()];
  try {
    const optional = await startParts(engine, 'daemon', log);
    undo.push(() => optional.stop());
    const webhooks = await startWebhooks({ engine, log, mode: 'daemon' });
    undo.push(() => webhooks.stop?.());

    const daemon: Daemon = { engine, log, state, parts: [webhooks, ...optional.all] };
    const recentStatus = createStatusCache(engine);
    const metrics = createMetrics(daemon, recentStatus);
    const refused = (refusal: Refusal): void => recordRefusal(engine, refusal);
    const app = createApp({ log, state, refused }, allRoutes(daemon, recentStatus, metrics), metrics.countRequest);
    const server = await listen(app.handle, config.listen, certificate);
    // The engine goes first, so that whoever waits for a run gets an answer, and the parts hear of the last one.
    undo.unshift(() => server.close());
    undo.push(() => {
      server.stopAccepting();
      app.abort();
      return engine.close();
    });

    const schedule = startSchedule(engine, log);
    const watcher = watchTargets(engine, log);
    const freezes = watchFreezes(engine, log);
    undo.push(() => Promise.all([schedule.stop(), watcher.stop(), freezes.stop()]));
    const reloader = await startReloader(daemon, server, () => {
      log.setLevel(engine.config.log_level);
      schedule.update();
      watcher.update();
      freezes.update();
    });
    undo.push(() => reloader.stop());
    undo.push(trimWhenQuiet(engine));
    signals.onReload(() => void reloader.reload());

    log.info(`listening on ${server.url}`, { url: server.url, version, pid: process.pid, config: config.file });
    startUp(daemon, signals).catch(trouble);
    await notify('READY=1');
    log.info('stopping', { signal: await signals.stop });
  } finally {
    for (const step of undo.reverse()) await Promise.resolve().then(step).catch(trouble);
  }
  log.info('stopped');
}

/** Catches up with the pushes, and then the hand edits, of the time that no daemon ran. */
async function startUp({ engine, log, state }: Daemon, signals: Signals): Promise<void> {
  await engine.request({ trigger: 'startup' }).done;
  state.synced = true;
  log.info('start-up sync ended');
  if (!signals.stopping()) await engine.verify({ trigger: 'drift', depth: 'stat', repair: true }).done;
}
