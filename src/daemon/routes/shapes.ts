import { z } from 'zod';
import { workShape } from '../../engine/activity.js';
import { deliveriesShape } from '../../engine/deliveries.js';
import { freezeShape } from '../../engine/freezes/status.js';
import { moveShape, problemShape, runShape } from '../../sync/run.js';

// What the routes answer, for the OpenAPI file. A test holds real answers to these.

const time = z.iso.datetime();
const maybe = z.string().nullable();
const why = { code: z.string().optional(), message: z.string().optional() };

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

export const run = runShape
  .extend({
    fleet: z.looseObject({ ok: z.boolean() }).optional().describe('With `fleet=true`: how the other nodes did.'),
  })
  .meta({ id: 'Run' });

export const historyEntry = z
  .object({
    environment: z.string(),
    at: time,
    action: z.enum(['created', 'updated', 'removed']),
    trigger: z.string(),
    actor: z.string().optional().describe('Who asked for it, if anybody did.'),
    run: z.string(),
    generation: z.string(),
    branch: z.string(),
    commit: z.string(),
    subject: z.string(),
    author: z.string(),
    layers: z.array(layer),
    moved: z.array(moveShape).optional(),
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
      errors: z.array(problemShape).describe('Why the config on disk is not the one in force.'),
      warnings: z.array(problemShape),
    }),
    work: z.array(workShape).describe('What the daemon is running, and what is queued.'),
    targets: z.array(
      z.object({
        name: z.string(),
        type: z.string(),
        dir: z.string(),
        last_run_at: time.nullable(),
        last_success_at: time.nullable(),
        restart_owed: z.boolean(),
        errors: z.array(problemShape),
      }),
    ),
    environments: z.array(
      z.object({
        target: z.string(),
        name: z.string(),
        branch: z.string(),
        state: z.enum(['live', 'pinned', 'held', 'failed']),
        pinned: z.boolean(),
        pinned_by: z.string().optional(),
        pinned_at: time.optional(),
        frozen: z.boolean(),
        waiting: z.string().optional().describe("The first layer's commit that is held back."),
        not_live: z.array(moveShape).describe('The pushed commits that have failed, are held, or wait behind its pin.'),
        url: z.string().optional().describe('A page that says more of why it is held, such as that of the CI job.'),
        path: z.string(),
        generation: maybe,
        commit: maybe,
        subject: maybe,
        author: maybe,
        live_at: time.nullable(),
        layers: z.array(layer),
        ...why,
        errors: z.array(problemShape).describe('The `after` commands that failed when it was last deployed.'),
        warnings: z.array(problemShape).describe('What is wrong with the code that is live.'),
      }),
    ),
    freezes: z.array(freezeShape),
    webhooks: deliveriesShape.optional().describe('Absent for a token that is limited to targets.'),
    runs: z.array(run).describe('Newest first, without their unchanged environments.'),
  })
  .meta({ id: 'Status', description: 'Optional parts, such as the fleet, add fields of their own.' });
