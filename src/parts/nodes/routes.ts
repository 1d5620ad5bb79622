import { z } from 'zod';
import { visibleTo } from '../../config/actor.js';
import { text } from '../../config/fields.js';
import type { Engine } from '../../engine/engine.js';
import { hasRole } from '../../http/roles.js';
import { route, type Route } from '../../http/route.js';
import type { Service } from './service.js';
import { nodeListShape, reportShape } from './shapes.js';

export function nodeRoutes(engine: Engine, open: () => Promise<Service>): Route[] {
  const reportRoute = (type: string): Route =>
    route({
      method: 'POST',
      path: `/reports/${type}`,
      summary: `Take the result of a node's run from a ${type} master`,
      role: 'report',
      keepsToTargets: true,
      parameters: reportShape,
      answers: { 200: { description: 'It is recorded.', schema: z.object({ ok: z.literal(true) }) } },
      async handle({ parameters, caller }) {
        (await open()).report(visibleTo(engine.config, caller), type, parameters);
        return { body: { ok: true } };
      },
    });
  return [
    route({
      method: 'GET',
      path: '/nodes',
      summary: "Each node's last run",
      role: 'read',
      keepsToTargets: true,
      parameters: z.strictObject({
        environment: text.optional().describe('Only the nodes of this environment.'),
        target: text.optional().describe('Only the nodes of this target.'),
      }),
      answers: { 200: { description: 'Sorted by name.', schema: nodeListShape } },
      handle: async ({ parameters, caller }) => ({
        body: (await open()).list(visibleTo(engine.config, caller), parameters, hasRole(caller, 'admin')),
      }),
    }),
    reportRoute('puppet'),
    reportRoute('salt'),
  ];
}
