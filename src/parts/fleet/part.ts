import { isDeepStrictEqual } from 'node:util';
import type { Config } from '../../config/schema.js';
import type { StartPart } from '../../engine/part.js';
import type { Member } from './member.js';
import type { FleetView } from './shapes.js';
import { tablesOf } from './tables.js';

/** Without `fleet` in the config, the NATS client is never loaded. */
export const startPart: StartPart = async (context) => {
  const { engine, mode } = context;

  async function join(runFollows: boolean): Promise<Member | undefined> {
    const { fleet } = engine.config;
    return fleet && (await import('./member.js')).joinFleet(context, fleet, runFollows);
  }

  async function view(): Promise<FleetView | undefined> {
    const asked = member;
    return asked && (await import('./observe.js')).viewFrom(asked);
  }

  // A command goes on alone if it cannot read a secret: nothing may stand in the way of a rollback.
  if (mode === 'daemon') await checkConfig(engine.config);
  let member = await join(true);

  return {
    checkConfig,
    status: async () => view().then((fleet) => (fleet ? { fleet } : {})),
    tables: async () => view().then((fleet) => (fleet ? tablesOf(fleet) : [])),
    gauges: () => [
      {
        name: 'fleet_alone',
        help: '1 while this node is configured for a fleet and cannot use NATS.',
        value: Number(member?.link.trouble() !== undefined),
      },
    ],
    async awaitFleet(run, signal) {
      const asked = member;
      return asked && (await import('./observe.js')).outcomeFrom(asked, engine, run, signal);
    },
    claim: async (deed) => (await member?.claim(deed)) ?? true,
    async reload() {
      if (isDeepStrictEqual(member?.fleet, engine.config.fleet)) return;
      await member?.stop();
      member = await join(false);
    },
    stop: () => member?.stop(),
  };
};

async function checkConfig({ fleet }: Config): Promise<void> {
  if (fleet) (await import('./credentials.js')).readCredentials(fleet);
}
