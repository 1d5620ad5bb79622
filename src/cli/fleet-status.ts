import { print, printError, printJson, table } from './output.js';
import type { Config } from '../config/schema.js';
import { UsageError } from '../system/errors.js';
import type { Cell, Log } from '../engine/part.js';
import { createBus, explain } from '../parts/fleet/bus.js';
import { readCredentials } from '../parts/fleet/credentials.js';
import { readPeers, type Peer } from '../parts/fleet/presence.js';
import { tablesOf } from '../parts/fleet/tables.js';
import { aloneView, viewOf } from '../parts/fleet/view.js';

const log: Log = { debug() {}, info() {}, warn: printError, error: printError };

/** Asks NATS, so it needs no daemon here. The exit code is 1 unless every node agrees. */
export async function printFleetStatus(config: Config, options: { json?: boolean; target?: string }): Promise<void> {
  const { fleet } = config;
  if (!fleet) throw new UsageError('fleet_not_configured', `${config.file} names no fleet. Set fleet.servers.`);
  readCredentials(fleet);
  const bus = createBus(fleet, log);
  const view = await bus.use(readPeers).then(
    (peers) => viewOf(fleet, options.target === undefined ? peers : narrow(peers, options.target)),
    (error: unknown) => aloneView(fleet, explain(error)),
  );
  await bus.close();
  if (!view.ok) process.exitCode = 1;
  if (options.json) return printJson(view);

  const textOf = (cell: Cell): string => (typeof cell === 'string' ? cell : cell.text);
  const tables = tablesOf(view);
  const blocks = tables
    .filter(({ rows }) => rows.length > 0)
    .map(({ columns, rows }) => table([columns, ...rows.map((row) => row.map(textOf))]));
  print([...blocks, ...tables.toReversed().flatMap(({ note }) => (note ? [textOf(note)] : []))].join('\n\n'));
}

function narrow(peers: readonly Peer[], only: string): Peer[] {
  return peers.flatMap(({ live, report }) => {
    const targets = report.targets.filter(({ name }) => name === only);
    const environments = report.environments.filter(({ target }) => target === only);
    return targets.length > 0 ? [{ live, report: { ...report, targets, environments } }] : [];
  });
}
