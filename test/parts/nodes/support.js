import { startParts } from '../../../dist/parts/index.js';

/** What a daemon does for nodes, in this process: the core, every part, and a start-up sync. */
export async function startNodes(t, site) {
  const engine = await site.engine();
  const logs = [];
  const add = (message) => logs.push(message);
  const parts = await startParts(engine, 'daemon', { debug() {}, info() {}, warn: add, error: add });
  let stopping;
  const stop = () => (stopping ??= parts.stop());
  t.teardown(stop);
  await site.sync({ trigger: 'startup' });
  const routes = parts.all.flatMap((part) => part.routes ?? []);
  async function ask(path, given) {
    const route = routes.find((one) => one.path === path);
    return (await route.handle({ parameters: route.parameters.parse(given), caller: { role: 'admin' } })).body;
  }
  return {
    engine,
    logs,
    stop,
    list: (query = {}) => ask('/nodes', query),
    /** Reports a run in `base` for each node of a list such as 'a b'. */
    async report(names, outcome, more) {
      for (const node of names.split(' ')) await ask('/reports/salt', { node, environment: 'base', outcome, ...more });
    },
    rollbacks: () => engine.audit.read().filter(({ action }) => action === 'rollback'),
  };
}
