import type { StartPart } from '../../engine/part.js';
import { catalogRoutes } from './catalog-routes.js';
import { NotFound } from './errors.js';
import { readRunTokens, runRoute } from './run-route.js';

export const startPart: StartPart = (context) => {
  const { engine, mode } = context;
  const stopping = new AbortController();
  let tokens = mode === 'daemon' ? readRunTokens(engine.config) : [];
  return {
    routes: [...catalogRoutes(engine), runRoute(context, () => tokens, stopping.signal)],
    async environmentTables(target, environment) {
      if (engine.config.targets[target]?.type !== 'puppet') return [];
      const { openCatalog } = await import('./catalog/open.js');
      const { taskTables } = await import('./tables.js');
      try {
        return taskTables(openCatalog(engine.config, environment, target));
      } catch (error) {
        // An environment that is held, or has failed from the start, has nothing live.
        if (error instanceof NotFound) return [];
        throw error;
      }
    },
    checkConfig: (config) => void readRunTokens(config),
    reload() {
      tokens = readRunTokens(engine.config);
    },
    stop: () => stopping.abort(),
  };
};
