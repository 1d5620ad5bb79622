import { z } from 'zod';
import { visibleTo, type Actor } from '../../config/actor.js';
import { route, type Answer, type Route } from '../../http/route.js';
import type { Engine } from '../../engine/engine.js';
import { asBoltServer, badItem, badRequest, names, plan, task, where } from './answers.js';
import type { Catalog } from './catalog/catalog.js';
import { describeTask, publicTasks } from './catalog/describe.js';
import { fullName } from './names.js';

/** bolt-server's routes. Like it, they pass over parameters that they do not know. */
export function catalogRoutes(engine: Engine): Route[] {
  const answer = (
    given: { environment?: string; target?: string },
    caller: Actor,
    read: (catalog: Catalog) => unknown,
  ): Promise<Answer> =>
    asBoltServer(given.environment, async (environment) => {
      const { openCatalog } = await import('./catalog/open.js');
      return read(openCatalog(visibleTo(engine.config, caller), environment, given.target));
    });
  return [
    route({
      method: 'GET',
      path: '/tasks',
      summary: "List an environment's tasks",
      role: 'read',
      keepsToTargets: true,
      parameters: z.object(where),
      answers: { 200: { description: 'Sorted, without private and broken ones.', schema: names }, ...badRequest },
      handle: ({ parameters, caller }) =>
        answer(parameters, caller, (catalog) => publicTasks(catalog).map(({ name }) => ({ name }))),
    }),
    route({
      method: 'GET',
      path: '/tasks/:module/:task',
      summary: "Show a task's metadata and files",
      role: 'read',
      keepsToTargets: true,
      parameters: z.object({ module: z.string(), task: z.string(), ...where }),
      answers: { 200: { description: 'The task.', schema: task }, ...badItem },
      handle: ({ parameters, caller }) =>
        answer(parameters, caller, ({ tasks, environment }) =>
          describeTask(tasks.get(fullName(parameters.module, parameters.task)), environment),
        ),
    }),
    route({
      method: 'GET',
      path: '/plans',
      summary: "List an environment's plans",
      role: 'read',
      keepsToTargets: true,
      parameters: z.object({ ...where, metadata: z.string().optional().describe('With any value: whole plans.') }),
      answers: {
        200: {
          description: 'Their names, or each plan by name.',
          schema: z.union([names, z.record(z.string(), plan)]),
        },
        ...badRequest,
      },
      handle: ({ parameters, caller }) =>
        answer(parameters, caller, ({ plans }) =>
          parameters.metadata === undefined
            ? plans.all().sound.map(({ name }) => ({ name }))
            : Object.fromEntries(plans.all().sound.map((one) => [one.name, one])),
        ),
    }),
    route({
      method: 'GET',
      path: '/plans/:module/:plan',
      summary: "Show a plan's description and parameters",
      role: 'read',
      keepsToTargets: true,
      parameters: z.object({ module: z.string(), plan: z.string(), ...where }),
      answers: { 200: { description: 'The plan.', schema: plan }, ...badItem },
      handle: ({ parameters, caller }) =>
        answer(parameters, caller, ({ plans }) => plans.get(fullName(parameters.module, parameters.plan))),
    }),
  ];
}
