import { existsSync } from 'node:fs';
import type { StartPart } from '../../engine/part.js';
import type { Service } from './service.js';

/** Until a node has reported, here or in the fleet, only the routes are loaded. */
export const startPart: StartPart = async (context) => {
  if (context.mode === 'command') return {};
  const { engine } = context;
  const [{ nodeRoutes }, { journalFile }] = await Promise.all([import('./routes.js'), import('./journal.js')]);
  let service: Service | undefined;

  async function open(): Promise<Service> {
    const { createService } = await import('./service.js');
    return (service ??= createService(context));
  }

  if (existsSync(journalFile(engine.config.state_dir)))
    await open().catch((error: unknown) => engine.events.emit('trouble', error));
  return {
    routes: nodeRoutes(engine, open),
    tables: () => service?.tables() ?? [],
    environmentTables: (target, environment) => service?.environmentTables({ target, environment }) ?? [],
    gauges: () => service?.gauges() ?? [],
    shared: {
      name: 'nodes',
      offer: (all) => service?.offer(all) ?? new Map(),
      take: async (master, page) => (await open()).take(master, page),
    },
  };
};
