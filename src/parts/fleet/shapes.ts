import { z } from 'zod';

const names = z.array(z.string());
const problem = z.object({ code: z.string(), message: z.string() });
const place = { target: z.string(), name: z.string() };

const node = z.object({
  name: z.string(),
  state: z.enum(['agrees', 'lags', 'silent']),
  reported_at: z.string(),
  restart_owed: names.describe('The targets whose master it has yet to restart.'),
  errors: z.array(problem),
  obeys_freezes: z.boolean().describe('False if its gitroots is too old to know them.'),
  frozen: names.describe('The targets in which a freeze is in force.'),
  environments: z.array(
    z.object({
      ...place,
      commit: z.string().nullable().describe('Null if it is not live on this node.'),
      pinned: z.boolean(),
      lags: z.boolean(),
      error: problem.optional(),
    }),
  ),
});

/** `status --fleet --json`, and `fleet` in `/status`. */
export const fleetView = z
  .object({
    ok: z.boolean().describe('Whether there are nodes, and none lags, is silent or ignores a freeze.'),
    name: z.string(),
    node: z.string().describe('The node that was asked.'),
    connected: z.boolean().describe('If false, that node is alone, and the lists are empty.'),
    message: z.string().optional().describe('Why it is alone.'),
    lagging: names,
    silent: names,
    ignoring_freeze: names.describe('The nodes that are too old to obey a freeze that is in force.'),
    nodes: z.array(node),
    environments: z.array(
      z.object({
        ...place,
        commit: z.string().nullable().describe('The newest in the fleet; null if that is to have none.'),
        pinned: z.boolean(),
        lagging: names,
      }),
    ),
  })
  .meta({ id: 'Fleet' });

/** `fleet` in the answer to `/sync?wait=true&fleet=true`. */
export const fleetOutcome = z
  .object({
    ok: z.boolean().describe('Whether every live node has the commits.'),
    code: z.enum(['fleet_lagging', 'fleet_alone']).optional(),
    message: z.string().optional(),
    agreeing: names,
    lagging: names,
    silent: names,
  })
  .meta({ id: 'FleetOutcome' });

export type FleetView = z.output<typeof fleetView>;
export type NodeView = z.output<typeof node>;
export type FleetOutcome = z.output<typeof fleetOutcome>;
