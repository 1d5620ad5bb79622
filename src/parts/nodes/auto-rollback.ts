import type { PartContext } from '../../engine/part.js';
import { movedLayers } from '../../plan/moved.js';
import { pushedOf } from '../../plan/pushed.js';
import { readPins, sharedPool } from '../../store/index.js';
import { messageOf } from '../../system/errors.js';
import type { Journal } from './journal.js';
import type { LastRun } from './shapes.js';
import { findLive, versionsOf } from './versions.js';

const by = { name: 'auto_rollback' };

/**
 * Gives a function to call for each run that has failed. Only code that is live for the first time is rolled back. The
 * history says which that is, so a rollback is not repeated after a restart, or after somebody has unpinned.
 */
export function watchFailures({ engine, log, parts = [] }: PartContext, journal: Journal) {
  /** A rollback that has failed is not tried for each further report. */
  const tried = new Set<string>();

  function findDue({ target, environment, content }: LastRun) {
    const keys = engine.config.targets[target];
    if (keys === undefined || keys.type === 'plain' || keys.auto_rollback === undefined) return undefined;
    const { failed, within } = keys.auto_rollback;
    const live = findLive(keys.dir, environment);
    if (live === undefined || live.pool === sharedPool) return undefined;
    const versions = versionsOf(keys.dir, live);
    // A repair builds the same code again, and does not make it new.
    const own = versions.slice(0, versions.findLastIndex((one) => one.content === content) + 1);
    const since = own.at(-1)?.since ?? 0;
    if (own.some((one) => one.content !== content) || Date.now() > since + within * 1000) return undefined;
    if (readPins(engine.config, target).has(environment)) return undefined;

    const broken = journal
      .all()
      .filter((run) => run.content === content && run.outcome !== 'ok' && run.fine_on !== undefined)
      .filter((run) => run.target === target && run.environment === environment);
    if (broken.length < failed) return undefined;
    // The fault may have come with a deploy in between, which these nodes never ran.
    const earlier = versions.slice(own.length);
    const good = earlier.find((one) => broken.some(({ fine_on }) => fine_on === one.content)) ?? earlier[0];
    return good && { live, good, count: broken.length };
  }

  async function rollBack(run: LastRun, key: string): Promise<void> {
    const { target, environment } = run;
    const claims = await Promise.all(parts.map(async (part) => (await part.claim?.(`rollback ${key}`)) ?? true));
    // A push or a pin may have come meanwhile.
    const due = claims.every(Boolean) ? findDue(run) : undefined;
    if (due === undefined) return void tried.delete(key);
    const { live, good, count } = due;
    const reason = `${count} ${count === 1 ? 'node that was' : 'nodes that were'} fine failed on ${live.commit.slice(0, 7)}.`;
    log.warn(`Rolling ${target}/${environment} back: ${reason}`, { code: 'auto_rollback', target, environment });
    const { environments } = await engine.rollback(environment, {
      trigger: 'nodes',
      by,
      target,
      to: good.generation,
      reason,
    });
    const isDone = environments.some(({ name, rolled_back }) => name === environment && rolled_back);
    const now = isDone ? engine.history(environment, target)[0] : undefined;
    const undone = now ? pushedOf(movedLayers(now.layers, live.layers), live.branch, false) : [];
    engine.events.emit('autoRollback', { target, environment, reason, to: now?.commit, undone });
  }

  return (run: LastRun): void => {
    const key = `${run.target}/${run.environment} ${run.content}`;
    if (run.fine_on === undefined || tried.has(key) || !findDue(run)) return;
    tried.add(key);
    rollBack(run, key).catch((error: unknown) =>
      log.error(`${run.target}/${run.environment} was not rolled back: ${messageOf(error)}`, { code: 'auto_rollback' }),
    );
  };
}
