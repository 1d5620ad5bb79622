import { z } from 'zod';
import type { Metrics } from '../metrics.js';
import type { Daemon } from '../state.js';
import { version } from '../version.js';
import { readStatus, type Status } from '../../engine/status.js';
import { route, type Route } from '../../http/route.js';
import * as shapes from './shapes.js';

const verdict = z.object({ ok: z.boolean(), message: z.string().optional() }).meta({ id: 'Verdict' });

export function statusRoutes({ engine, parts, state }: Daemon, recentStatus: () => Status, metrics: Metrics): Route[] {
  return [
    route({
      method: 'GET',
      path: '/status',
      summary: 'Every target and environment, and the recent runs',
      role: 'read',
      answers: { 200: { description: 'The state; `ok` is false while anything is failing.', schema: shapes.status } },
      async handle() {
        const extras = await Promise.all(parts.map(async (part) => part.status?.()));
        const status = readStatus(engine.config);
        const daemon = {
          version,
          started_at: state.startedAt,
          ready: state.synced && emptyTargets(status).length === 0,
          config_loaded_at: state.configLoadedAt,
          errors: state.configError ? [state.configError] : [],
          warnings: state.configWarning ? [state.configWarning] : [],
        };
        return {
          body: Object.assign(
            { ...status, ok: status.ok && !state.configError, daemon, work: engine.work() },
            ...extras,
          ) as object,
        };
      },
    }),
    route({
      method: 'GET',
      path: '/healthz',
      summary: 'Whether the daemon is alive',
      auth: 'none',
      answers: { 200: { description: 'It is.', schema: verdict } },
      handle: () => ({ body: { ok: true } }),
    }),
    route({
      method: 'GET',
      path: '/readyz',
      summary: 'Whether the start-up sync has ended and each target has something live',
      auth: 'none',
      answers: {
        200: { description: 'Ready.', schema: verdict },
        503: { description: 'Not ready; `message` says why.', schema: verdict },
      },
      handle() {
        const notReady = (message: string) => ({ status: 503, body: { ok: false, message } });
        if (!state.synced) return notReady('The start-up sync has not ended.');
        const empty = emptyTargets(recentStatus());
        return empty.length > 0 ? notReady(`Nothing is live in: ${empty.join(', ')}.`) : { body: { ok: true } };
      },
    }),
    route({
      method: 'GET',
      path: '/metrics',
      summary: 'Metrics for Prometheus',
      auth: 'none',
      answers: { 200: { description: "Prometheus's text format.", type: 'text/plain' } },
      handle: async () => ({ body: await metrics.render(), type: 'text/plain; version=0.0.4; charset=utf-8' }),
    }),
  ];
}

function emptyTargets({ targets, environments }: Status): string[] {
  const serving = new Set(environments.filter(({ generation }) => generation !== null).map(({ target }) => target));
  return targets.map(({ name }) => name).filter((name) => !serving.has(name));
}
