import type { Config } from '../../config/schema.js';
import { endOf, freezeOn, type FreezeDecision } from '../../plan/freezes.js';
import { isValidRef } from '../../plan/refs.js';
import { addFreezeDecisions, freezeDecisionsOf, freezesOf, liveIn, type Store } from '../../store/index.js';
import type { Hint, Run } from '../../sync/run.js';
import type { Target } from '../../sync/target.js';
import { Failure, UsageError } from '../../system/errors.js';
import { asFlags } from '../audit/entry.js';
import type { Attempt, Trail } from '../audit/trail.js';
import type { Engine, FreezeOptions, ThawOptions } from '../engine.js';
import { combineRuns } from '../results.js';
import { prepareStateDir } from '../state-dir.js';
import { findPlaces, type Places } from './places.js';
import type { TargetFreeze } from './status.js';
import { parseUntil } from './until.js';

interface Core {
  config(): Config;
  targets(): ReadonlyMap<string, Target>;
  readonly events: Engine['events'];
  readonly audit: Trail;
  readonly stopping: AbortSignal;
  sync(hint: Hint): Promise<Run>;
  expectEnds(target: string, ends: readonly number[]): void;
}

const longestReason = 500;

export function createFreezer(core: Core): Pick<Engine, 'freeze' | 'thaw' | 'adoptFreezes' | 'reviewFreezes'> {
  const { audit, events } = core;
  const startedAt = Date.now();
  const knownEnds = new Map<string, readonly number[]>();

  function reviewFreezes(): void {
    for (const [target, { store }] of core.targets()) {
      try {
        const ends = freezeDecisionsOf(store).flatMap(({ freeze }) => (freeze ? endOf(freeze) : []));
        // A short freeze may have ended before it is first read.
        const isNews = (end: number): boolean => end > startedAt && !knownEnds.get(target)?.includes(end);
        core.expectEnds(
          target,
          ends.filter((end) => end > Date.now() || isNews(end)),
        );
        knownEnds.set(target, ends);
        events.emit('freeze', target);
      } catch (error) {
        events.emit('trouble', error);
      }
    }
  }

  /** Runs `change` under the target's lock. */
  async function locked<T>(target: string, change: (store: Store) => T): Promise<T> {
    const store = core.targets().get(target)?.store;
    if (store === undefined) throw new Failure('unknown_target', `${target} is no longer in the config.`);
    prepareStateDir(core.config());
    const result = await store.lock.run(() => change(store), core.stopping);
    reviewFreezes();
    return result;
  }

  function note(asker: ThawOptions, attempt: Attempt, places: Places): void {
    for (const [target, names] of places)
      for (const environment of names) audit.note(asker, { ...attempt, target, environment });
  }

  async function freeze(options: FreezeOptions): Promise<TargetFreeze[]> {
    const { places, ...freeze } = audit.refusing(options, { action: 'freeze' }, () => ({
      reason: checkReason(options.reason),
      until: options.until === undefined ? null : parseUntil(options.until),
      places: findPlaces(core.config(), options),
    }));
    note(
      options,
      { action: 'freeze', reason: freeze.reason, details: asFlags({ until: freeze.until ?? false }) },
      places,
    );
    const each = [...places].map(([target, names]) =>
      locked(target, (store) => {
        const at = decide(store, names, freeze, options.by.name);
        return freezesOf(store).flatMap((one) => (one.since === at ? { target, ...one } : []));
      }),
    );
    return (await Promise.all(each)).flat();
  }

  async function thaw(options: ThawOptions): ReturnType<Engine['thaw']> {
    const { trigger, by } = options;
    const places = audit.refusing(options, { action: 'thaw' }, () => findPlaces(core.config(), options));
    note(options, { action: 'thaw' }, places);
    const thawed: TargetFreeze[] = [];
    const each = [...places].map(async ([target, names]) => {
      const branch = await locked(target, (store) => {
        const freezes = freezesOf(store);
        const lifted = names.flatMap((name) => {
          if (name === null) return freezes;
          const freeze = freezeOn(freezes, name);
          return freeze ? { ...freeze, environment: name, except: [] } : [];
        });
        thawed.push(...lifted.map((one) => ({ target, ...one })));
        // Also where nothing is frozen: this master may not have heard of a freeze yet.
        decide(store, [...names, ...lifted.map(({ environment }) => environment)], null, by.name);
        const [name, other] = names;
        return name && !other && liveIn(store, name) && isValidRef(`refs/heads/${name}`) ? name : undefined;
      });
      return core.sync({ trigger, by, target, branch });
    });
    const run = combineRuns(await Promise.all(each));
    const warning = { code: 'not_frozen', message: 'There was no such freeze.' };
    return { ...run, warnings: thawed.length > 0 ? run.warnings : [...run.warnings, warning], thawed };
  }

  return {
    freeze,
    thaw,
    reviewFreezes,
    adoptFreezes: (target, news) => locked(target, (store) => addFreezeDecisions(store, news)),
  };
}

/** Gives the decisions' time, which is after all that this master has heard, even if its clock is behind. */
function decide(store: Store, names: readonly (string | null)[], freeze: FreezeDecision['freeze'], by: string): string {
  const at = new Date(
    Math.max(Date.now(), ...freezeDecisionsOf(store).map((one) => Date.parse(one.at) + 1)),
  ).toISOString();
  addFreezeDecisions(
    store,
    names.map((environment) => ({ environment, freeze, by, at })),
  );
  return at;
}

function checkReason(typed: string): string {
  const reason = typed.replace(/\s+/g, ' ').trim();
  if (reason !== '' && reason.length <= longestReason) return reason;
  throw new UsageError('bad_reason', `A freeze needs a reason of 1 to ${longestReason} characters.`);
}
