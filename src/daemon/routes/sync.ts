import { z } from 'zod';
import { text } from '../../config/fields.js';
import type { Daemon } from '../state.js';
import { UsageError } from '../../system/errors.js';
import type { Run } from '../../sync/run.js';
import { strictly } from '../../sync/strict.js';
import { requireRole } from '../../http/roles.js';
import { HttpError, flag, refusal, route, type Answer, type Route } from '../../http/route.js';
import * as shapes from './shapes.js';

export const runAnswers = {
  200: { description: 'The run, which succeeded.', schema: shapes.run },
  500: { description: 'The run, which failed.', schema: z.union([shapes.run, refusal]) },
};

export function answerWithRun(run: Run): Answer {
  return { status: run.ok ? 200 : 500, body: run };
}

export function syncRoutes({ engine, parts }: Daemon): Route[] {
  const accepted = (id: string): Answer => ({ status: 202, body: { id } });

  async function withFleet(run: Run, signal: AbortSignal): Promise<Answer> {
    const fleet = await parts.find((part) => part.awaitFleet !== undefined)?.awaitFleet?.(run, signal);
    const whole = { ...run, ok: run.ok && fleet?.ok !== false, fleet };
    return answerWithRun(whole);
  }

  return [
    route({
      method: 'POST',
      path: '/sync',
      summary: 'Make the environments equal to git',
      role: 'sync',
      keepsToTargets: true,
      parameters: z.strictObject({
        target: text.optional().describe('Only this target.'),
        branch: text.optional().describe('Only the environments of this branch.'),
        wait: flag.describe('Answer with the run, once it has ended.'),
        dry_run: flag.describe('Show what would change, and change nothing.'),
        adopt: flag.describe('Move aside directories that are in the way.'),
        force_prune: flag.describe('Remove environments that the prune guard holds.'),
        skip_ci: flag.describe('Deploy the commits that wait for CI now. Later ones wait again.'),
        strict: flag.describe('With `wait`: fail if anything that was asked for is held.'),
        fleet: flag.describe('With `wait`: also wait for every live node of the fleet.'),
      }),
      answers: { ...runAnswers, 202: { description: 'The run is queued.', schema: shapes.accepted } },
      async handle({
        parameters: { target, branch, wait, strict, fleet, adopt, dry_run, force_prune, skip_ci },
        caller,
        signal,
      }) {
        for (const [name, isSet] of Object.entries({ adopt, force_prune, skip_ci }))
          if (isSet) requireRole(caller, 'admin', name);
        if (fleet && (!wait || dry_run)) {
          throw new UsageError('invalid_parameter', '"fleet" needs wait=true, and does not go with dry_run.');
        }
        if (strict && !wait) throw new UsageError('invalid_parameter', '"strict" needs wait=true.');
        const ticket = engine.request({
          trigger: 'api',
          by: caller,
          target,
          branch,
          adopt,
          dryRun: dry_run,
          forcePrune: force_prune,
          skipCi: skip_ci,
        });
        if (!wait) return accepted(ticket.id);
        const run = strict ? strictly(await ticket.done) : await ticket.done;
        return fleet ? withFleet(run, signal) : answerWithRun(run);
      },
    }),
    route({
      method: 'GET',
      path: '/runs/:id',
      summary: 'One run',
      role: 'read',
      keepsToTargets: true,
      parameters: z.object({ id: text }),
      answers: {
        200: { description: 'The run has ended; `ok` says how.', schema: shapes.run },
        202: { description: 'It is queued or under way.', schema: shapes.accepted },
        404: { description: 'There is no such run, or it is no longer in the run log.', schema: refusal },
      },
      handle({ parameters: { id }, caller }) {
        const run = engine.findRun(id, caller);
        if (run === undefined) throw new HttpError(404, 'unknown_run', 'The run log has no run with this id.');
        return run === 'pending' ? accepted(id) : { body: run };
      },
    }),
  ];
}
