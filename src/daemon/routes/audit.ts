import { z } from 'zod';
import { text } from '../../config/fields.js';
import { auditShape, stranger } from '../../engine/audit/entry.js';
import type { Engine } from '../../engine/engine.js';
import type { Refusal } from '../../http/app.js';
import { route, type Route } from '../../http/route.js';
import type { Daemon } from '../state.js';

const count = 'must be a whole number, 1 or more';

export function auditRoute({ engine }: Daemon): Route {
  return route({
    method: 'GET',
    path: '/audit',
    summary: 'Who asked for what, and who was refused',
    role: 'read',
    keepsToTargets: true,
    parameters: z.strictObject({
      environment: text.optional().describe('Only what names this environment, and freezes and thaws of all.'),
      target: text.optional().describe('Only this target.'),
      limit: z.coerce.number(count).int(count).min(1, count).default(1000).describe('At most this many entries.'),
    }),
    answers: { 200: { description: 'Newest first.', schema: z.array(auditShape) } },
    handle: ({ parameters, caller }) => ({ body: engine.audit.read(parameters, caller) }),
  });
}

/** Puts a request that was turned away into the audit trail. */
export function recordRefusal({ audit }: Engine, { route, caller, parameters, client, code, message }: Refusal): void {
  const action = route.action ?? (route.path.split('/')[1] || 'status');
  const given = (name: string) => (typeof parameters?.[name] === 'string' ? parameters[name] : null);
  audit.record({
    actor: caller?.name ?? stranger,
    action,
    trigger: action === 'webhook' ? 'webhook' : 'api',
    ...(caller && { target: given('target'), environment: given('environment') }),
    reason: message,
    refused: code,
    client,
  });
}
