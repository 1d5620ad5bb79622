import { z } from 'zod';

// Neither of these ever holds outputs, or anything that a command printed.

export const stackResult = z
  .object({
    name: z.string(),
    target: z.string(),
    environment: z.string(),
    action: z.enum(['applied', 'failed', 'skipped', 'planned', 'started']),
    commit: z.string().nullable(),
    generation: z.string().nullable(),
    started_at: z.string().optional(),
    finished_at: z.string().optional(),
    code: z.string().optional(),
    message: z.string().optional(),
  })
  .meta({ id: 'StackResult' });

const problems = z.array(z.object({ code: z.string(), message: z.string() }));

export const applyResult = z
  .object({
    id: z.string(),
    ok: z.boolean(),
    dry_run: z.boolean(),
    stacks: z.array(stackResult).describe('Each after its dependencies.'),
    warnings: problems,
    errors: problems.describe('Each failed stack is here too.'),
  })
  .meta({ id: 'ApplyResult' });

export type StackResult = z.output<typeof stackResult>;
export type ApplyResult = z.output<typeof applyResult>;
