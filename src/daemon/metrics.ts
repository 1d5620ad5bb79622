import { Counter, Gauge, Histogram, Registry } from 'prom-client';
import type { Run } from '../sync/run.js';
import type { Status } from '../engine/status.js';
import type { Daemon } from './state.js';
import { version } from './version.js';

export interface Metrics {
  readonly countRequest: (route: string, status: number) => void;
  render(): Promise<string>;
}

const buckets = [0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60, 300];
const seconds = (time: string | null): number => (time === null ? 0 : Date.parse(time) / 1000);

/** No label holds an environment's name: the route needs no token, and branches come and go without bound. */
export function createMetrics(daemon: Daemon, recentStatus: () => Status): Metrics {
  const registry = new Registry();
  const named = (name: string, help: string, ...labelNames: string[]) => ({
    name: `gitroots_${name}`,
    help,
    labelNames,
    registers: [registry],
  });
  const histogram = (name: string, help: string) => new Histogram({ ...named(name, help, 'target'), buckets });
  const runs = new Counter(named('runs_total', 'Runs, without dry runs.', 'target', 'result'));
  const changes = new Counter(named('changes_total', 'Environments changed, or failed.', 'target', 'action'));
  const restarts = new Counter(named('restarts_total', 'Restarts of the master.', 'target'));
  const flushes = new Counter(named('flushes_total', "Runs that flushed the master's cache.", 'target'));
  const drift = new Counter(named('drift_total', 'Hand edits found.', 'target', 'repaired'));
  const requests = new Counter(named('http_requests_total', 'Requests answered.', 'route', 'status'));
  const duration = histogram('run_duration_seconds', 'How long runs took.');
  const pushToLive = histogram('push_to_live_seconds', "From a webhook's arrival to the switch.");

  // Prometheus sees no increase in a counter that first appears at 1.
  const known = new Set<string>();
  function startAtZero(target: string): void {
    if (known.has(target)) return;
    known.add(target);
    for (const result of ['ok', 'failed']) runs.inc({ target, result }, 0);
    for (const action of ['created', 'updated', 'removed', 'failed']) changes.inc({ target, action }, 0);
    for (const repaired of ['true', 'false']) drift.inc({ target, repaired }, 0);
    for (const counter of [restarts, flushes]) counter.inc({ target }, 0);
    for (const timing of [duration, pushToLive]) timing.zero({ target });
  }

  function count(run: Run): void {
    const [target] = run.targets;
    if (run.dry_run || target === undefined) return;
    const elapsed = (from: string, to: string): number => Math.max(0, seconds(to) - seconds(from));
    startAtZero(target);
    runs.inc({ target, result: run.ok ? 'ok' : 'failed' });
    duration.observe({ target }, elapsed(run.started_at, run.finished_at));
    restarts.inc({ target }, run.restarted.length);
    flushes.inc({ target }, run.flushed.length);
    for (const { repaired, unlisted = 0 } of run.drift) drift.inc({ target, repaired: String(repaired) }, 1 + unlisted);
    const pushed = run.triggers.includes('webhook') || run.triggers.includes('fleet');
    for (const { action, live_at } of run.environments) {
      if (action === 'unchanged' || action === 'held') continue;
      changes.inc({ target, action });
      const switched = action === 'created' || action === 'updated';
      if (pushed && switched && live_at) pushToLive.observe({ target }, elapsed(run.requested_at, live_at));
    }
  }

  daemon.engine.events.on('run', count);
  return {
    countRequest: (route, status) => requests.inc({ route, status }),
    render() {
      for (const target of Object.keys(daemon.engine.config.targets)) startAtZero(target);
      return Registry.merge([registry, readGauges(daemon, recentStatus())]).metrics();
    },
  };
}

/** Read from disk, so that they outlast a restart and count runs of the command line too. */
function readGauges({ state, parts }: Daemon, status: Status): Registry {
  const registry = new Registry();
  const gauge = (name: string, help: string, ...labelNames: string[]): Gauge =>
    new Gauge({ name, help, labelNames, registers: [registry] });
  const success = gauge('gitroots_last_success_timestamp_seconds', 'When a run last succeeded; 0 if none.', 'target');
  const pending = gauge('gitroots_restart_owed', 'Whether the master is due a restart.', 'target');
  const errors = gauge('gitroots_target_errors', 'Errors of a whole target, such as a remote that is down.', 'target');
  const environments = gauge('gitroots_environments', 'Environments by state.', 'target', 'state');
  const frozen = gauge('gitroots_frozen_environments', 'Environments that a freeze covers.', 'target');
  for (const { name: target, ...now } of status.targets) {
    success.set({ target }, seconds(now.last_success_at));
    pending.set({ target }, Number(now.restart_owed));
    frozen.set({ target }, 0);
    errors.set({ target }, now.errors.length);
    for (const state of ['live', 'pinned', 'held', 'failed']) environments.set({ target, state }, 0);
  }
  for (const { target, state, code, generation, ...one } of status.environments) {
    frozen.inc({ target }, Number(one.frozen));
    // A freeze is wanted, so it must not set off the alert for what is held.
    if (!one.frozen || code !== 'frozen' || state !== 'held') environments.inc({ target, state });
    else if (generation !== null) environments.inc({ target, state: 'live' });
  }
  gauge('gitroots_config_ok', 'Whether the last reload of the config succeeded.').set(Number(!state.configError));
  gauge('gitroots_build_info', 'Always 1.', 'version').set({ version }, 1);
  // prom-client's default metrics would wake the idle daemon a hundred times a second.
  gauge('process_start_time_seconds', 'When the daemon started.').set(seconds(state.startedAt));
  gauge('process_resident_memory_bytes', 'Resident memory.').set(process.memoryUsage.rss());
  const ofParts = new Map<string, Gauge>();
  for (const { name, help, value, ...labels } of parts.flatMap((part) => part.gauges?.() ?? [])) {
    const one = ofParts.get(name) ?? gauge(`gitroots_${name}`, help, ...Object.keys(labels));
    ofParts.set(name, one);
    one.set(labels, value);
  }
  return registry;
}
