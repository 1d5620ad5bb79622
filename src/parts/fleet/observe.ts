import { Unreachable } from '../../system/srv/service.js';
import type { Engine } from '../../engine/engine.js';
import type { Run } from '../../sync/run.js';
import { explain } from './bus.js';
import { awaitFleet, type Sight } from './converge.js';
import { beatMs } from './identity.js';
import type { Member } from './member.js';
import { readPeers } from './presence.js';
import { readReport } from './report.js';
import type { FleetOutcome, FleetView } from './shapes.js';
import { aloneView, idOf, viewOf, type Place } from './view.js';

/** A node that is alone says so at once, without waiting for NATS. */
export async function viewFrom({ fleet, bus, link }: Member): Promise<FleetView> {
  const trouble = link.trouble();
  if (trouble !== undefined) return aloneView(fleet, trouble);
  return bus.use(readPeers).then(
    (peers) => viewOf(fleet, peers),
    (error: unknown) => aloneView(fleet, explain(error)),
  );
}

export function outcomeFrom(member: Member, engine: Engine, run: Run, signal: AbortSignal): Promise<FleetOutcome> {
  const { fleet, bus, link, outbox } = member;
  let failingSince: number | undefined;

  async function look(): Promise<Sight> {
    if (outbox.hasPending() || link.trouble() !== undefined) await link.pass();
    try {
      const peers = await bus.use(readPeers);
      const trouble = link.trouble();
      if (trouble !== undefined) return failing(trouble, true);
      failingSince = undefined;
      return { peers, sent: outbox.last(), early: link.age() < 2 * beatMs(fleet) };
    } catch (error) {
      return failing(explain(error), !(error instanceof Unreachable));
    }
  }

  /** An election in NATS is sat out. */
  function failing(trouble: string, mayPass: boolean): Sight {
    failingSince ??= performance.now();
    return { trouble, passing: mayPass && performance.now() - failingSince < fleet.node_timeout * 1000 };
  }

  /** It stays within what the caller asked for, who may have named one branch so as to touch no other. */
  function resync(places: readonly Place[]): Promise<unknown> {
    const ids = new Set(places.map(idOf));
    const environments = run.environments.filter((environment) => ids.has(idOf(environment)));
    const scopes = run.full
      ? [...new Set(environments.map(({ target }) => target))].map((target) => ({ target }))
      : environments.map(({ target, branch }) => ({ target, branch }));
    return Promise.all(scopes.map((scope) => engine.request({ trigger: 'api', ...scope }).done));
  }

  const own = () => readReport(engine.config, fleet.node, 0);
  return awaitFleet(run, { node: fleet.node, timeLimit: fleet.wait_timeout * 1000, own, resync, look }, signal);
}
