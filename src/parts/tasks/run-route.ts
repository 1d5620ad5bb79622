import type { LimitFunction } from 'p-limit';
import { z } from 'zod';
import type { Config } from '../../config/schema.js';
import { readTokens } from '../../config/secret.js';
import type { TokenKeys } from '../../config/sections/api.js';
import { UsageError } from '../../system/errors.js';
import { notConfigured, requireBearer } from '../../http/auth.js';
import { HttpError, flag, route, type Route } from '../../http/route.js';
import type { PartContext } from '../../engine/part.js';
import { matchesAny } from '../../plan/patterns.js';
import { asBoltServer, badItem, resultSet, where } from './answers.js';
import { taskDeed } from './deed.js';
import { fullName } from './names.js';
import { isAllowed, parseMachines } from './run/machine.js';

const parameters = z.strictObject({
  module: z.string(),
  task: z.string(),
  ...where,
  targets: z.union([z.array(z.string()), z.string()]).describe('The machines, each as [user@]host[:port].'),
  parameters: z.record(z.string(), z.unknown()).default({}).describe("The task's parameters."),
  noop: flag.describe('Ask the task to change nothing.'),
});

/**
 * `stopping` ends the runs under way. A client that hangs up does not: a proxy's time limit should not kill an upgrade
 * half way.
 */
export function runRoute({ engine, log }: PartContext, tokens: () => readonly string[], stopping: AbortSignal): Route {
  let limit: LimitFunction | undefined;

  async function run(environment: string, given: z.output<typeof parameters>): Promise<unknown> {
    const { config } = engine;
    const machines = parseMachines([given.targets].flat());
    const task = fullName(given.module, given.task);
    const deed = { ...taskDeed(task, machines, { ...given, environment }), actor: 'tasks.run.token', trigger: 'api' };
    const notAllowed = (name: string, key: string): HttpError => {
      const message = `tasks.run.${key} does not list ${JSON.stringify(name)}. Nothing was run.`;
      engine.audit.record({ ...deed, refused: 'not_allowed', reason: message });
      return new HttpError(403, 'not_allowed', message);
    };
    if (!matchesAny(config.tasks.run.environments, environment)) throw notAllowed(environment, 'environments');
    const stranger = machines.find((machine) => !isAllowed(machine, config.tasks.run.targets));
    if (stranger) throw notAllowed(stranger.name, 'targets');

    const { openCatalog } = await import('./catalog/open.js');
    const { prepareJob } = await import('./run/job.js');
    const { runJob } = await import('./run/run-job.js');
    const { default: pLimit } = await import('p-limit');
    const request = { task, values: given.parameters, noop: given.noop, features: config.tasks.features };
    const job = prepareJob(openCatalog(config, environment, given.target), request);
    limit ??= pLimit(config.tasks.concurrency);
    limit.concurrency = config.tasks.concurrency;
    // Neither parameters nor output are logged: either can hold a secret that no metadata marks.
    const fields = { task, environment, noop: given.noop };
    engine.audit.record(deed);
    log.info('task started', { ...fields, machines: machines.map(({ name }) => name) });
    return runJob(job, machines, {
      ...config.tasks,
      limit,
      signal: stopping,
      onResult: ({ target, status }) => log.info('task ended', { ...fields, machine: target, status }),
    });
  }

  return route({
    method: 'POST',
    path: '/tasks/:module/:task/run',
    action: 'task',
    summary: 'Run a task over SSH',
    auth: {
      schemes: { taskToken: { type: 'http', scheme: 'bearer', description: 'The token that tasks.run.token sets.' } },
      check(headers) {
        requireBearer(headers, tokens(), 'tasks.run.token');
        for (const key of ['environments', 'targets'] as const) {
          if (engine.config.tasks.run[key].length === 0) throw notConfigured(`tasks.run.${key}`);
        }
      },
    },
    parameters,
    answers: {
      200: { description: "Bolt's result set, whether the task succeeded or not.", schema: resultSet },
      ...badItem,
      400: { ...badItem[400], description: 'The environment, a target or a parameter is wrong. Nothing was run.' },
    },
    handle: ({ parameters: given }) => asBoltServer(given.environment, (environment) => run(environment, given)),
  });
}

export function readRunTokens({ tasks, api }: Config): string[] {
  const tokens = readTokens('tasks.run', tasks.run);
  const isShared = (keys: TokenKeys): boolean => readTokens('api', keys).some((token) => tokens.includes(token));
  if (tokens.length > 0 && [api, ...api.tokens].some(isShared)) {
    throw new UsageError('token_shared', 'tasks.run.token is also the API token. Give it a value of its own.');
  }
  return tokens;
}
