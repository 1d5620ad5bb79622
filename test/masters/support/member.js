import { startPart } from '../../../dist/parts/fleet/part.js';
import { makeFleet } from './fleet.js';
import { startNats } from './nats.js';

process.setMaxListeners(0); // Each server has a listener that ends it with this process.

/** A NATS server of its own, and a fleet whose remote has "one" on main. Its masters are never restarted. */
export async function smallFleet(t, { node_timeout = 15, ...options } = {}) {
  const nats = await startNats(t, options);
  const fleet = makeFleet(t, { servers: nats.urls, node_timeout });
  fleet.commit('one');
  const quiet = { restart: undefined, health: undefined };
  const node = (name, { target, ...rest } = {}) => fleet.node(name, { target: { ...quiet, ...target }, ...rest });
  return { nats, fleet, node };
}

/** What a daemon is to its fleet, in this process: the core, the fleet's part, and a start-up sync. */
export async function join(t, site) {
  const engine = await site.engine();
  const logs = [];
  const add = (message) => logs.push(message);
  const part = await startPart({ engine, mode: 'daemon', log: { debug() {}, info: add, warn: add, error: add } });
  let stopping;
  const leave = () => (stopping ??= part.stop());
  t.teardown(leave);
  const view = async () => (await part.status()).fleet;
  const syncFleet = async (hint) => part.awaitFleet(await site.sync(hint), new AbortController().signal);
  const rollback = (name = 'base') => engine.rollback(name, { trigger: 'api' });
  const unpin = (name = 'base') => engine.unpin(name, { trigger: 'api' });
  const first = await site.sync({ trigger: 'startup' });
  return { ...site, core: engine, part, first, logs, leave, view, syncFleet, rollback, unpin };
}
