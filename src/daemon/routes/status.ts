import { z } from 'zod';
import { maySee, visibleTo } from '../../config/actor.js';
import { metricsSeenBy, seenBy } from '../limited.js';
import type { Metrics } from '../metrics.js';
import type { Daemon } from '../state.js';
import { version } from '../version.js';
import { readStatus, type Status } from '../../engine/status.js';
import { unidentified } from '../../http/auth.js';
import { hasRole, requireRole } from '../../http/roles.js';
import { refusal, route, type Caller, type Route } from '../../http/route.js';
import * as shapes from './shapes.js';

const verdict = z.object({ ok: z.boolean(), message: z.string().optional() }).meta({ id: 'Verdict' });

export function statusRoutes(daemon: Daemon, recentStatus: () => Status, metrics: Metrics): Route[] {
  const { engine } = daemon;
  /** Who may learn the targets' names on a route that needs no token. */
  const isWelcome = (caller: Caller | undefined): boolean =>
    !engine.config.api.private_metrics || (caller !== undefined && hasRole(caller, 'read'));
  return [
    route({
      method: 'GET',
      path: '/status',
      summary: 'Every target and environment, and the recent runs',
      role: 'read',
      keepsToTargets: true,
      answers: { 200: { description: 'The state; `ok` is false while anything is failing.', schema: shapes.status } },
      async handle({ caller }) {
        const { parts, state } = seenBy(daemon, caller);
        const extras = await Promise.all(parts.map(async (part) => part.status?.()));
        const status = readStatus(visibleTo(engine.config, caller));
        const about = {
          version,
          started_at: state.startedAt,
          ready: state.synced && emptyTargets(status).length === 0,
          config_loaded_at: state.configLoadedAt,
          errors: state.configError ? [state.configError] : [],
          warnings: state.configWarning ? [state.configWarning] : [],
        };
        const work = engine.work().filter(({ target }) => maySee(caller, target));
        return {
          body: Object.assign(
            { ...status, ok: status.ok && !state.configError, daemon: about, work },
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
      handle({ caller }) {
        const notReady = (message: string) => ({ status: 503, body: { ok: false, message } });
        if (!daemon.state.synced) return notReady('The start-up sync has not ended.');
        const empty = emptyTargets(recentStatus()).filter((target) => maySee(caller, target));
        if (empty.length === 0) return { body: { ok: true } };
        return notReady(isWelcome(caller) ? `Nothing is live in: ${empty.join(', ')}.` : 'A target has nothing live.');
      },
    }),
    route({
      method: 'GET',
      path: '/metrics',
      summary: 'Metrics for Prometheus',
      auth: 'none',
      answers: {
        200: { description: "Prometheus's text format.", type: 'text/plain' },
        401: { description: 'With api.private_metrics: the token is missing or wrong.', schema: refusal },
        403: { description: 'With api.private_metrics: the token may not read.', schema: refusal },
      },
      async handle({ caller }) {
        if (engine.config.api.private_metrics) {
          if (caller === undefined) throw unidentified(daemon.state.tokens, true);
          requireRole(caller, 'read', 'this route');
        }
        return {
          body: metricsSeenBy(await metrics.render(), caller),
          type: 'text/plain; version=0.0.4; charset=utf-8',
        };
      },
    }),
  ];
}

function emptyTargets({ targets, environments }: Status): string[] {
  const serving = new Set(environments.filter(({ generation }) => generation !== null).map(({ target }) => target));
  return targets.map(({ name }) => name).filter((name) => !serving.has(name));
}
