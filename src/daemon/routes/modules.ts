import { z } from 'zod';
import { visibleTo } from '../../config/actor.js';
import { text } from '../../config/fields.js';
import { modulesOf } from '../../engine/modules.js';
import { flag, route, type Route } from '../../http/route.js';
import { moduleList } from '../../targets/puppet/installed/shape.js';
import type { Daemon } from '../state.js';

export function modulesRoute({ engine }: Daemon): Route {
  return route({
    method: 'GET',
    path: '/modules',
    summary: "A Puppet environment's modules, and their unmet dependencies",
    role: 'read',
    keepsToTargets: true,
    parameters: z.strictObject({
      environment: text.describe("The environment's name."),
      target: text.optional().describe('Needed where several targets have that environment.'),
      outdated: flag.describe("Ask the Forge and git for each module's newest version, and for deprecations."),
    }),
    answers: { 200: { description: 'Sorted by name.', schema: moduleList } },
    handle: async ({ parameters: { environment, ...options }, caller }) => ({
      body: await modulesOf(visibleTo(engine.config, caller), environment, options),
    }),
  });
}
