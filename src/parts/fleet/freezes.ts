import type { Engine } from '../../engine/engine.js';
import type { Log } from '../../engine/part.js';
import { latestOf, type FreezeDecision } from '../../plan/freezes.js';
import { freezeDecisionsOf, homeOf } from '../../store/index.js';
import { freezeKey } from './messages.js';
import type { Session } from './session.js';

/** Makes the latest freeze or thaw of each environment hold, here and in NATS. Gives the targets that it has thawed. */
export async function shareFreezes(engine: Engine, session: Session, log: Log): Promise<string[]> {
  const { state_dir, targets } = engine.config;
  const shared = await session.freezes();
  const thawed: string[] = [];
  const published: boolean[] = [];
  for (const [target, { dir }] of Object.entries(targets)) {
    const own = freezeDecisionsOf(homeOf(state_dir, dir));
    const heard = [...shared.values()].flatMap(({ value }) => (value?.target === target ? value.decision : []));
    // Of two that are alike, `latestOf` keeps the later in the list.
    const newTo = (known: readonly FreezeDecision[], others: readonly FreezeDecision[]): FreezeDecision[] =>
      latestOf([...others, ...known]).filter((one) => !known.includes(one));

    const news = newTo(own, heard);
    if (news.length > 0) await engine.adoptFreezes(target, news);
    for (const { environment, freeze, by } of news)
      log.info(`Following the fleet on ${target}/${environment ?? '*'}, which ${by} ${freeze ? 'froze' : 'thawed'}.`);
    if (news.some(({ freeze }) => freeze === null)) thawed.push(target);

    for (const decision of newTo(heard, own)) {
      const key = freezeKey(target, decision.environment);
      published.push(await session.pins.replace(key, { target, decision }, shared.get(key)?.revision ?? 0));
    }
  }
  if (published.includes(true)) await session.ring();
  // Another master wrote first, so compare with that.
  return published.includes(false) ? [...thawed, ...(await shareFreezes(engine, session, log))] : thawed;
}
