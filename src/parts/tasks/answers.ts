import { z } from 'zod';
import { UsageError } from '../../system/errors.js';
import type { Answer } from '../../http/route.js';
import { Broken, NotFound } from './errors.js';

const object = z.record(z.string(), z.unknown());
const boltError = z.object({ kind: z.string(), msg: z.string(), details: object }).meta({ id: 'BoltError' });

export const where = {
  environment: z.string().optional().describe('The environment. Required.'),
  target: z.string().optional().describe("The config's target, if several have that environment."),
};

export const badRequest = { 400: { description: 'The environment is missing or unknown.', schema: boltError } };

export const badItem = {
  ...badRequest,
  404: { description: 'There is none of that name.', schema: boltError },
  500: { description: 'It is broken; `msg` says how.', schema: boltError },
};

export const names = z.array(z.object({ name: z.string() }));

export const task = z.object({
  metadata: object,
  name: z.string(),
  files: z.array(
    z.object({
      filename: z.string(),
      sha256: z.string(),
      size_bytes: z.int(),
      uri: z.object({ path: z.string(), params: z.object({ environment: z.string() }) }),
    }),
  ),
});

export const plan = z
  .object({
    name: z.string(),
    description: z.string().nullable(),
    parameters: z.record(
      z.string(),
      z.object({
        type: z.string(),
        sensitive: z.boolean(),
        default_value: z.unknown().optional(),
        description: z.string().optional(),
      }),
    ),
    private: z.boolean(),
    summary: z.string().nullable(),
    docstring: z.string().nullable(),
  })
  .meta({ id: 'Plan' });

export const resultSet = z.object({
  items: z.array(
    z.object({
      target: z.string(),
      action: z.literal('task'),
      object: z.string(),
      status: z.enum(['success', 'failure']),
      value: object,
    }),
  ),
  target_count: z.int(),
  elapsed_time: z.int(),
});

/** Answers with what `produce` gives for the environment, or with the error that bolt-server would give. */
export async function asBoltServer(
  environment: string | undefined,
  produce: (environment: string) => unknown,
): Promise<Answer> {
  const refuse = (status: number, msg: string, kind = 'bolt-server/request-error'): Answer => ({
    status,
    body: { kind, msg, details: {} },
  });
  if (environment === undefined) return refuse(400, "'environment' is a required argument");
  try {
    return { body: await produce(environment) };
  } catch (error) {
    if (error instanceof Broken) return refuse(500, error.message, error.code);
    if (!(error instanceof UsageError)) throw error;
    return refuse(error instanceof NotFound && error.what !== 'environment' ? 404 : 400, error.message);
  }
}
