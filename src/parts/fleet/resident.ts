import pLimit from 'p-limit';
import type { PartContext } from '../../engine/part.js';
import { follow, hintsIn } from './hints.js';
import { beatMs, type Identity } from './identity.js';
import { createPresence } from './presence.js';
import { publishReport, readReport } from './report.js';
import type { Session } from './session.js';
import { sharePages } from './shared.js';

/** What a daemon does in the fleet and a command does not: it follows hints, reports, and gives signs of life. */
export interface Resident {
  /** `share` runs once the new hints are read and before they are followed, so that a pin is never overtaken. */
  work(session: Session, share: () => Promise<void>): Promise<void>;
  /** The start-up sync is under way, and covers no hint from now on. */
  started(): void;
  /** What is live here may have changed. */
  changed(): void;
  leave(session: Session): Promise<void>;
}

/** Keeps the report from expiring on a node that never runs. */
const reportAgainMs = 600_000;

export function createResident({ engine, log, parts = [] }: PartContext, self: Identity, wake: () => void): Resident {
  const presence = createPresence(self, log);
  const exchangePages = sharePages(self, parts, log);
  let starting = true;
  let joined: Session | undefined;
  let place = 0;
  let done = 0;
  const inTurn = pLimit(1);
  const due = { beat: 0, report: 0 };

  function changed(): void {
    due.report = 0;
    wake();
  }

  async function work(session: Session, share: () => Promise<void>): Promise<void> {
    const isNew = session !== joined;
    if (isNew) [place, done, due.beat, due.report] = [session.hints.opened, 0, 0, 0];
    const entries = await session.hints.since(place);
    await share();
    // Whatever happened while we were away, git knows.
    const away = isNew && !starting;
    const hints = away ? [{ trigger: 'fleet' as const }] : hintsIn(entries, place, engine, self, log);
    const revision = entries.at(-1)?.revision ?? place;
    [joined, place] = [session, revision];
    if (isNew || entries.length > 0) {
      const followed = follow(hints, engine, log);
      // The runs start at once, but `done` has to advance in order.
      void inTurn(async () => {
        await followed;
        if (joined !== session) return;
        done = revision;
        changed();
      });
    }
    if (performance.now() >= due.report) {
      due.report = performance.now() + reportAgainMs;
      await publishReport(session, readReport(engine.config, self.fleet.node, done));
    }
    if (performance.now() >= due.beat) {
      due.beat = performance.now() + beatMs(self.fleet) / 2;
      await presence.beat(session);
      // The start-up sync waits for the first pass, and needs none of this.
      if (!starting) await exchangePages(session);
    }
  }

  return { work, changed, started: () => void (starting = false), leave: (session) => presence.leave(session) };
}
