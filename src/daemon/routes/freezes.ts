import { z } from 'zod';
import { oneOrMany, text } from '../../config/fields.js';
import { freezeShape } from '../../engine/freezes/status.js';
import { refusal, route, type Route } from '../../http/route.js';
import type { Daemon } from '../state.js';
import * as shapes from './shapes.js';
import { answerWithRun } from './sync.js';

const which = {
  environment: oneOrMany(text)
    .refine((names) => names.length > 0, 'must name an environment. Leave it out for all')
    .optional()
    .describe('One environment or several. Left out: all.'),
  target: text.optional().describe('Only this target. Needed where several targets have that environment.'),
};
const thawed = shapes.run.extend({ thawed: z.array(freezeShape).describe('The freezes that it has ended.') });

export function freezeRoutes({ engine }: Daemon): Route[] {
  return [
    route({
      method: 'POST',
      path: '/freeze',
      summary: 'Keep environments as they are, whatever is pushed',
      role: 'admin',
      keepsToTargets: true,
      parameters: z.strictObject({
        ...which,
        reason: text.describe('Why, for whoever finds a push held.'),
        until: text.optional().describe('A duration, a date or a time. Left out: until a thaw.'),
      }),
      answers: { 200: { description: 'The new freezes.', schema: z.object({ freezes: z.array(freezeShape) }) } },
      async handle({ parameters: { environment, ...rest }, caller }) {
        return {
          body: { freezes: await engine.freeze({ trigger: 'api', by: caller, environments: environment, ...rest }) },
        };
      },
    }),
    route({
      method: 'POST',
      path: '/thaw',
      summary: 'End a freeze, and deploy what has waited',
      role: 'admin',
      keepsToTargets: true,
      parameters: z.strictObject(which),
      answers: {
        200: { description: 'The run, which succeeded.', schema: thawed },
        500: { description: 'The run, which failed. The freeze has ended.', schema: z.union([thawed, refusal]) },
      },
      handle: async ({ parameters: { environment, target }, caller }) =>
        answerWithRun(await engine.thaw({ trigger: 'api', by: caller, environments: environment, target })),
    }),
  ];
}
