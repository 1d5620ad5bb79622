import { setTimeout as sleep } from 'node:timers/promises';
import { startDaemon } from '../test/support/daemon.js';
import { agreed, makeFleet, webhook } from '../test/masters/support/fleet.js';
import { startNats } from '../test/masters/support/nats.js';

const files = 200;

/**
 * From sending one node a webhook until the last node has switched, with real daemons and one real nats-server, all
 * on this machine. Each push changes one of 200 files. Gives a row for each size of fleet, with times in milliseconds.
 */
export async function benchFleet({ nodes = [1, 3, 10], pushes = 20 } = {}) {
  const rows = [];
  for (const count of nodes) {
    const samples = await measure(count, pushes);
    const sorted = samples.toSorted((a, b) => a - b);
    const median = (sorted[Math.floor((pushes - 1) / 2)] + sorted[Math.ceil((pushes - 1) / 2)]) / 2;
    rows.push({ nodes: count, pushes, files, median_ms: median, min_ms: sorted[0], max_ms: sorted.at(-1), samples });
  }
  return rows;
}

async function measure(count, pushes) {
  const teardowns = [];
  const scope = { teardown: (undo) => teardowns.unshift(undo) };
  try {
    const nats = await startNats(scope);
    const fleet = makeFleet(scope, { servers: nats.urls });
    const states = Array.from({ length: files - 1 }, (_, at) => [`states/role${at % 20}/${at}.sls`, `# ${at}\n`]);
    fleet.remote.commit('main', { ...Object.fromEntries(states), 'states/top.sls': 'first' });
    const target = { restart: undefined, health: undefined };
    const sites = Array.from({ length: count }, (_, at) => fleet.node(`node${at}`, { target }));
    const daemons = [];
    for (const site of sites) daemons.push(await startDaemon(scope, site));
    const samples = [];
    // The first push warms up the daemons' code, and is not counted.
    for (let push = 0; push <= pushes; push++) {
      await agreed(daemons[0], count);
      await sleep(200);
      samples.push(await timePush(fleet, sites, daemons[push % count], `push ${push}`));
    }
    return samples.slice(1);
  } finally {
    for (const undo of teardowns) await undo();
  }
}

async function timePush(fleet, sites, daemon, text) {
  fleet.commit(text);
  const started = performance.now();
  const { status } = await webhook(daemon);
  if (status !== 202) throw new Error(`The webhook was answered with ${status}.`);
  for (const site of sites) {
    while (site.has() !== text) {
      if (performance.now() - started > 60_000) throw new Error(`${site.name} never deployed "${text}".`);
      await sleep(2);
    }
  }
  return Math.round(performance.now() - started);
}
