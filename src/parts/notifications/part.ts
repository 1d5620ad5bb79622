import { messageOf } from '../../system/errors.js';
import type { AutoRollback } from '../../engine/engine.js';
import type { StartPart } from '../../engine/part.js';
import { matchesAny } from '../../plan/patterns.js';
import type { Run } from '../../sync/run.js';
import { readStatus } from '../../engine/status.js';
import { isNoFault, tellChat } from './chat.js';
import { brokenText, deploysText, rollbackText } from './chat-text.js';
import { keyOf, tellForges, tellForgesOfRollback } from './commit-status.js';
import { readDestinations, type Destinations } from './destinations.js';
import { Outbox } from './outbox.js';
import { post } from '../../system/post.js';
import { openAnnounced } from './announced.js';

/** How long an exit waits for notifications that are still on their way. */
const graceMs = 5000;

/** Tells forges and a chat channel how runs went. A run only ever adds to an outbox, and waits for nothing. */
export const startPart: StartPart = ({ engine, log, mode }) => {
  const outboxes = {
    forges: new Outbox((reason) => log.warn(`Commit status not set: ${reason}.`)),
    chat: new Outbox((reason) => log.warn(`Chat message not sent: ${reason}.`)),
  };
  const announced = {
    forges: openAnnounced(engine.config.state_dir, 'forges'),
    chat: openAnnounced(engine.config.state_dir, 'chat'),
  };
  // The daemon refuses a secret that it cannot read at once, as it does any mistake in the config. A command deploys
  // regardless.
  let loaded: Destinations | undefined = mode === 'daemon' ? readDestinations(engine.config) : undefined;

  function enqueue(run: Run): void {
    const destinations = (loaded ??= readDestinations(engine.config));
    const { chat, name, forges } = destinations;
    const failedBefore = forges.length === 0 ? undefined : announced.forges.read();
    for (const result of failedBefore ? run.environments : []) {
      const key = keyOf(result);
      const isQuiet = result.action === 'unchanged' || result.action === 'removed';
      if (result.action === 'held' || isNoFault(result.code) || (isQuiet && !failedBefore?.has(key))) continue;
      const commits = result.moved?.map(({ commit }) => commit).join() ?? '';
      outboxes.forges.add(`${key} ${commits} ${result.generation}`, (signal) =>
        tellForges(result, { engine, destinations, announced: announced.forges }, signal),
      );
    }
    const deploys = run.environments.filter((one) => one.live_at && matchesAny(chat?.deploys ?? [], one.name));
    if (chat && deploys.length > 0)
      outboxes.chat.add(run.id, (signal) => post({ ...chat, body: { text: deploysText(name, deploys) } }, signal));
    const broken = run.warnings.filter(
      ({ code, environment }) =>
        code === 'check_failed' && run.environments.some((one) => one.live_at && one.name === environment),
    );
    if (chat && broken.length > 0)
      outboxes.chat.add(`${run.id} checks`, (signal) =>
        post({ ...chat, body: { text: brokenText(name, broken) } }, signal),
      );
    // A run that was cut short says nothing of what has recovered.
    if (chat === undefined || run.errors.some(({ code }) => isNoFault(code))) return;
    for (const target of run.targets) {
      outboxes.chat.add(target, async (signal) => {
        // All is well, as it nearly always is: no need to read the status.
        if (run.ok && announced.chat.read().size === 0) return;
        await tellChat(
          { chat, name, announced: announced.chat },
          target,
          { status: readStatus(engine.config), run },
          signal,
        );
      });
    }
  }

  function onRun(run: Run): void {
    try {
      if (!run.dry_run) enqueue(run);
    } catch (error) {
      log.warn(`Nothing is reported: ${messageOf(error)}`);
    }
  }

  function onRollback(rollback: AutoRollback): void {
    const destinations = (loaded ??= readDestinations(engine.config));
    const { chat, name } = destinations;
    const key = `${rollback.target}/${rollback.environment} rollback`;
    outboxes.forges.add(key, (signal) => tellForgesOfRollback(rollback, destinations, signal));
    if (chat)
      outboxes.chat.add(key, (signal) => post({ ...chat, body: { text: rollbackText(name, rollback) } }, signal));
  }

  engine.events.on('run', onRun).on('autoRollback', onRollback);
  return {
    checkConfig: (config) => void readDestinations(config),
    reload() {
      loaded = readDestinations(engine.config);
    },
    async stop() {
      engine.events.off('run', onRun).off('autoRollback', onRollback);
      await Promise.all(Object.values(outboxes).map((outbox) => outbox.close(graceMs)));
    },
  };
};
