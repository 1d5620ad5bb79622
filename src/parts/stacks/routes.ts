import { z } from 'zod';
import { oneOrMany, text } from '../../config/fields.js';
import type { Audit } from '../../engine/audit/trail.js';
import { HttpError, flag, refusal, route, type Route } from '../../http/route.js';
import { applyResult, type ApplyResult } from './result.js';
import { applyDeed } from './deed.js';
import type { Selection } from './selection.js';

export interface Applier {
  start(selection: Selection): Promise<{ readonly id: string; readonly done: Promise<ApplyResult> }>;
  find(id: string): ApplyResult | 'pending' | undefined;
}

const pending = { description: 'It has not ended yet.', schema: z.object({ id: z.string() }) };

export function applyRoutes(applier: Applier, audit: Audit): Route[] {
  return [
    route({
      method: 'POST',
      path: '/apply',
      summary: 'Apply stacks, in dependency order.',
      role: 'admin',
      parameters: z.strictObject({
        stack: oneOrMany(text).default([]).describe('These stacks.'),
        group: oneOrMany(text).default([]).describe('The stacks of these groups.'),
        all: flag.describe('Every stack, after a sync of what is not live.'),
        environment: text.optional().describe('Only in this one of their environments.'),
        dry_run: flag.describe('Give the order, and apply nothing.'),
        wait: flag.describe('Answer when it has ended.'),
      }),
      answers: {
        200: { description: 'With wait or dry_run: all went well.', schema: applyResult },
        202: pending,
        500: { description: 'With wait or dry_run: something failed.', schema: applyResult },
      },
      async handle({ parameters: { stack, group, all, environment, dry_run, wait }, caller }) {
        const selection = { stacks: stack, groups: group, all, environment, dryRun: dry_run };
        const { id, done } = await applier.start(selection);
        if (!dry_run) audit.record({ ...applyDeed(selection), actor: caller.name, trigger: 'api' });
        if (!wait && !dry_run) return { status: 202, body: { id } };
        const result = await done;
        return { status: result.ok ? 200 : 500, body: result };
      },
    }),
    route({
      method: 'GET',
      path: '/apply/:id',
      summary: 'The result of one of the latest applies.',
      role: 'read',
      parameters: z.strictObject({ id: z.string() }),
      answers: {
        200: { description: 'It has ended.', schema: applyResult },
        202: pending,
        404: { description: 'It is unknown, or from before a restart.', schema: refusal },
      },
      handle({ parameters: { id } }) {
        const result = applier.find(id);
        if (result === undefined) throw new HttpError(404, 'unknown_apply', 'This daemon knows of no such apply.');
        return result === 'pending' ? { status: 202, body: { id } } : { body: result };
      },
    }),
  ];
}
