import { z } from 'zod';
import { identifier, oneOrMany, path, text } from '../fields.js';

export const roles = ['read', 'report', 'sync', 'admin'] as const;

export type Role = (typeof roles)[number];

const secret = {
  token: oneOrMany(text).default([]).describe('The token, or several while it is being replaced.'),
  token_file: oneOrMany(path).default([]).describe('A file that holds the token, or several files.'),
};

const namedToken = z
  .strictObject({
    name: identifier.describe('Who or what holds it, as the audit trail shows it.'),
    role: z.enum(roles).describe('What it may do.'),
    ...secret,
    targets: oneOrMany(text)
      .refine((names) => names.length > 0, 'must name a target. Leave it out for all')
      .optional()
      .describe('The only targets that it may see and change.'),
  })
  .refine(({ token, token_file }) => token.length + token_file.length > 0, 'needs token_file or token');

export const api = z
  .strictObject({
    ...secret,
    tokens: z.array(namedToken).default([]).describe('Tokens with a name and a role.'),
    private_metrics: z.boolean().default(false).describe('Whether /metrics needs a token.'),
  })
  .prefault({})
  .describe('Who may use the routes and the status page. `token` and `token_file` are admins.');

export type TokenKeys = z.output<z.ZodObject<typeof secret>>;

export function checkTokens(config: { api: z.output<typeof api>; targets: object }, context: z.RefinementCtx): void {
  const known = Object.keys(config.targets);
  const taken = new Set(['api.token']);
  for (const [at, { name, targets = [] }] of config.api.tokens.entries()) {
    const refuse = (key: string, message: string): void =>
      context.addIssue({ code: 'custom', path: ['api', 'tokens', at, key], message });
    if (taken.has(name)) refuse('name', 'is that of another token. Give each its own');
    taken.add(name);
    const unknown = targets.find((target) => !known.includes(target));
    if (unknown !== undefined) refuse('targets', `has "${unknown}", but the targets are: ${known.join(', ')}`);
  }
}
