import { messageOf } from '../../system/errors.js';
import type { Log } from '../../engine/part.js';
import type { Engine } from '../../engine/engine.js';
import { standsAlone } from '../../sync/hints.js';
import type { Hint, Run, Trigger } from '../../sync/run.js';
import type { Entry } from './bucket.js';
import type { Identity } from './identity.js';
import { decode, hintMessage, type HintMessage } from './messages.js';
import type { Session } from './session.js';

/** Every node has a schedule and a start-up of its own, and what came from the fleet must not go round again. */
const fromOutside: readonly Trigger[] = ['webhook', 'api', 'cli'];
/** Beyond this, one full resync is cheaper than the list. */
const mostPending = 32;

export interface Outbox {
  /** Says whether the fleet is to hear of it. */
  add(hint: Hint): boolean;
  send(session: Session): Promise<void>;
  hasPending(): boolean;
  /** The revision of the last hint that was sent. */
  last(): number;
}

export function createOutbox(self: Identity): Outbox {
  const everything: HintMessage = { from: self.process };
  let pending: HintMessage[] = [];
  let last = 0;
  return {
    add(hint) {
      // The others may find another commit, so they hear of a sync that skips CI as a plain one. See `skipsIn`.
      if (!fromOutside.includes(hint.trigger) || standsAlone({ ...hint, skipCi: false })) return false;
      const { target, remotes, refs, branch, skipped } = hint;
      const message = hintMessage.safeParse({ from: self.process, target, remotes, refs, branch, skipped }).data;
      pending = message && pending.length < mostPending ? [...pending, message] : [{ ...everything }];
      return true;
    },
    async send(session) {
      for (let [message] = pending; message; [message] = pending) {
        const text = JSON.stringify(message);
        last = await session.hints.kv.put('hint', text.length < 16_384 ? text : JSON.stringify(everything));
        pending = pending.filter((other) => other !== message);
        await session.ring();
      }
    },
    hasPending: () => pending.length > 0,
    last: () => last,
  };
}

/** Hints that let the other masters take the very commits that this run has deployed without CI. */
export function skipsIn({ environments, warnings, triggers }: Run): Hint[] {
  if (triggers.includes('fleet')) return [];
  return environments.flatMap(({ target, name, branch, live_at, moved = [] }): Hint[] => {
    const isSkipped = warnings.some(({ code, environment }) => code === 'ci_skipped' && environment === name);
    const skipped = moved.flatMap(({ kind, commit }) => (kind === 'source' ? (commit ?? []) : []));
    return isSkipped && live_at ? [{ trigger: 'api', target, branch, skipped }] : [];
  });
}

/** What to ask of the core for the entries that follow `place`. */
export function hintsIn(entries: readonly Entry[], place: number, engine: Engine, self: Identity, log: Log): Hint[] {
  // Only the last hints are kept. Whatever the lost ones said, a full resync covers it.
  if (entries.some(({ revision }, at) => revision !== place + at + 1)) return [{ trigger: 'fleet' }];
  return entries.flatMap((entry): Hint[] => {
    const message = decode(hintMessage, entry, log);
    if (!message || message.from === self.process) return [];
    const { target, remotes, refs, branch, skipped } = message;
    if (target !== undefined && !Object.hasOwn(engine.config.targets, target)) return [];
    // A remote that we do not know may be one of ours, spelled another way: then look at them all.
    const ours = remotes && engine.remotes();
    const known = remotes?.every((remote) => ours?.includes(remote));
    return [{ trigger: 'fleet', target, remotes: known ? remotes : undefined, refs, branch, skipped }];
  });
}

/** Asks for each hint's run at once, and waits for them all. */
export function follow(hints: readonly Hint[], engine: Engine, log: Log): Promise<unknown> {
  return Promise.all(
    hints.map(async (hint) => {
      try {
        await engine.request(hint).done;
      } catch (error) {
        log.warn(`Dropped a hint from the fleet: ${messageOf(error)}`, { code: 'fleet_message_invalid' });
      }
    }),
  );
}
