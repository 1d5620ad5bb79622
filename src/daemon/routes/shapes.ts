import { z } from 'zod';

// What the routes answer, for the OpenAPI file. A test holds real answers to these.

const time = z.iso.datetime();
const maybe = z.string().nullable();
const why = { code: z.string().optional(), message: z.string().optional() };

const problem = z
  .object({
    code: z.string(),
    message: z.string(),
    target: z.string().optional(),
    environment: z.string().optional(),
    remote: z.string().optional(),
  })
  .meta({ id: 'Problem' });

const layer = z
  .looseObject({
    kind: z.string(),
    name: z.string(),
    remote: z.string().optional(),
    ref: z.string().optional(),
    commit: z.string().optional(),
    version: z.string().optional(),
    root: z.string(),
    mount: z.string(),
  })
  .meta({ id: 'Layer' });

export const accepted = z.object({ id: z.string().describe('Ask /runs/{id} how it went.') }).meta({ id: 'Accepted' });

export const run = z
  .object({
    id: z.string(),
    ok: z.boolean(),
    environments: z.array(
      z.object({
        target: z.string(),
        name: z.string(),
        branch: z.string(),
        action: z.enum(['created', 'updated', 'unchanged', 'removed', 'held', 'failed']),
        commit: maybe.describe("The first layer's commit: for `failed`, the one that did not go live."),
        generation: maybe.describe('What is live after the run.'),
        remote: z.string().optional(),
        live_at: time.optional(),
        ...why,
      }),
    ),
    restarted: z.array(z.string()),
    flushed: z.array(z.string()),
    warnings: z.array(problem),
    errors: z.array(problem),
    targets: z.array(z.string()),
    triggers: z.array(z.string()),
    full: z.boolean().describe('Whether it looked at every remote and environment of its targets.'),
    dry_run: z.boolean(),
    requested_at: time,
    started_at: time,
    finished_at: time,
    steps: z.record(z.string(), z.number()).describe('Milliseconds by pipeline step.'),
    drift: z.array(
      z.object({
        target: z.string(),
        environment: z.string().optional(),
        path: z.string(),
        kind: z.enum(['modified', 'missing', 'added']),
        repaired: z.boolean(),
        kept: z.string().optional().describe('Where the edited version was put.'),
      }),
    ),
    config_diffs: z.array(z.object({ target: z.string(), path: z.string(), diff: z.string() })).optional(),
    fleet: z.looseObject({ ok: z.boolean() }).optional().describe('With `fleet=true`: how the other nodes did.'),
  })
  .meta({ id: 'Run' });

export const historyEntry = z
  .object({
    environment: z.string(),
    at: time,
    action: z.enum(['created', 'updated', 'removed']),
    trigger: z.string(),
    run: z.string(),
    generation: z.string(),
    branch: z.string(),
    commit: z.string(),
    subject: z.string(),
    author: z.string(),
    layers: z.array(layer),
    previous: z.string().optional(),
  })
  .meta({ id: 'HistoryEntry' });

export const status = z
  .looseObject({
    ok: z.boolean(),
    daemon: z.object({
      version: z.string(),
      started_at: time,
      ready: z.boolean(),
      config_loaded_at: time,
      errors: z.array(problem).describe('Why the config on disk is not the one in force.'),
      warnings: z.array(problem),
    }),
    targets: z.array(
      z.object({
        name: z.string(),
        type: z.string(),
        dir: z.string(),
        last_run_at: time.nullable(),
        last_success_at: time.nullable(),
        restart_owed: z.boolean(),
        errors: z.array(problem),
      }),
    ),
    environments: z.array(
      z.object({
        target: z.string(),
        name: z.string(),
        branch: z.string(),
        state: z.enum(['live', 'pinned', 'held', 'failed']),
        pinned: z.boolean(),
        path: z.string(),
        generation: maybe,
        commit: maybe,
        subject: maybe,
        author: maybe,
        live_at: time.nullable(),
        layers: z.array(layer),
        ...why,
      }),
    ),
    runs: z.array(run).describe('Newest first, without their unchanged environments.'),
  })
  .meta({ id: 'Status', description: 'Optional parts, such as the fleet, add fields of their own.' });
