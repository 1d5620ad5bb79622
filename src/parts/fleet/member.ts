import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { FleetConfig } from '../../config/sections/fleet.js';
import { messageOf } from '../../system/errors.js';
import type { PartContext } from '../../engine/part.js';
import type { EngineEvents } from '../../engine/engine.js';
import { readStatus } from '../../engine/status.js';
import { createBus, type Bus } from './bus.js';
import { shareFreezes } from './freezes.js';
import { createOutbox, skipsIn, type Outbox } from './hints.js';
import { beatMs, type Identity } from './identity.js';
import { createLink, type Link } from './link.js';
import { sharePins } from './pins.js';
import { createResident } from './resident.js';
import { rollRestarts } from './restarts.js';
import type { Session } from './session.js';
import { claimOnce } from './shared.js';

/** This process in its fleet. */
export interface Member {
  readonly fleet: FleetConfig;
  readonly bus: Bus;
  readonly link: Link;
  readonly outbox: Outbox;
  claim(deed: string): Promise<boolean>;
  stop(): Promise<void>;
}

/** How long the first run waits for the fleet's pins, and a stop for pending hints. */
const startLimitMs = 10_000;
const stopLimitMs = 5000;
const turnLimitMs = 20_000;

/** `runFollows` says that the caller is about to sync everything, as the daemon does when it starts. */
export async function joinFleet(context: PartContext, fleet: FleetConfig, runFollows: boolean): Promise<Member> {
  const { engine, log, mode } = context;
  const self: Identity = { fleet, process: randomUUID() };
  let stopped = false;
  const wake = (): void => {
    if (!stopped) void link.pass();
  };
  const resident = mode === 'daemon' ? createResident(context, self, wake) : undefined;
  // Our own name is rung by a command on this node, which may have changed what is live.
  const bus = createBus(fleet, log, resident && ((node) => (node === fleet.node ? resident.changed() : wake())));
  const pins = sharePins(engine, self, log);
  const outbox = createOutbox(self);
  const isPending = (target: string): boolean =>
    readStatus(engine.config).targets.some(({ name, restart_owed }) => name === target && restart_owed);
  const restarts = rollRestarts(bus, self, isPending, log);
  const share = async (session: Session): Promise<void> => {
    // Freezes go first, as an unpin deploys the branch's tip.
    const thawed = await shareFreezes(engine, session, log);
    await pins.reconcile(session);
    for (const target of resident ? thawed : []) engine.request({ trigger: 'fleet', target });
    await outbox.send(session);
  };
  const link = createLink(
    bus,
    (session) => (resident && !stopped ? resident.work(session, () => share(session)) : share(session)),
    log,
  );

  const onHint = (...[hint]: EngineEvents['hint']): void => {
    if (outbox.add(hint)) wake();
  };
  const onRun = (...[run]: EngineEvents['run']): void => {
    for (const hint of skipsIn(run)) onHint(hint);
    if (!run.dry_run) resident?.changed();
  };
  const onPin = (...[{ target, environment, pin }]: EngineEvents['pin']): void => {
    try {
      pins.record(target, environment, pin);
    } catch (error) {
      log.error(`The fleet may undo this change to ${target}/${environment}: ${messageOf(error)}`);
    }
    wake();
  };
  const onFreeze = (): void => (resident ? resident.changed() : wake());
  engine.events.on('hint', onHint).on('run', onRun).on('pin', onPin).on('freeze', onFreeze);
  engine.gateRestarts((target, restart, signal) => {
    resident?.changed();
    // A run that waits keeps other runs from the config file, so it gives way now and then. Only a daemon tries again by itself.
    return restarts.gate(target, restart, signal, resident ? turnLimitMs : fleet.wait_timeout * 1000);
  });

  // A node that was down must know the pins and freezes before its first run, or it would deploy what was rolled back.
  if (!runFollows) resident?.started();
  await atMost(startLimitMs, link.pass());
  resident?.started();
  if (!resident) await pins.settled();
  const beats = resident && setInterval(wake, beatMs(fleet));

  /** A master that is alone acts by itself. */
  async function claim(deed: string): Promise<boolean> {
    return link.trouble() !== undefined || (await bus.use((one) => claimOnce(one, deed, self)).catch(() => true));
  }

  async function takeLeave(): Promise<void> {
    await link.pass();
    if (link.trouble() === undefined) await bus.use((session) => resident?.leave(session) ?? session.ring());
  }

  async function stop(): Promise<void> {
    stopped = true;
    clearInterval(beats);
    restarts.stop();
    engine.events.off('hint', onHint).off('run', onRun).off('pin', onPin).off('freeze', onFreeze);
    engine.gateRestarts(undefined);
    await atMost(
      stopLimitMs,
      takeLeave().catch((error: unknown) => log.debug(messageOf(error))),
    );
    if (outbox.hasPending()) log.warn('The other nodes were not told of this sync. Their schedule will catch up.');
    await bus.close();
  }

  return { fleet, bus, link, outbox, claim, stop };
}

async function atMost(ms: number, work: Promise<void>): Promise<void> {
  const timer = new AbortController();
  await Promise.race([work, sleep(ms, undefined, timer).catch(() => {})]);
  timer.abort();
}
