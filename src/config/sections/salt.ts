import { z } from 'zod';
import { innerPath, oneOrMany, path } from '../fields.js';
import { targetKeys } from './target.js';

export const saltTarget = z.strictObject({
  type: z.literal('salt'),
  ...targetKeys,
  config_file: path.optional().describe("The file in the master's master.d that gitroots writes."),
  states: oneOrMany(innerPath).default(['states']).describe('The folders that become file_roots.'),
  pillar: oneOrMany(innerPath).default(['pillar']).describe('The folders that become pillar_roots.'),
  isolate: z.boolean().default(true).describe('Whether the template keeps other branches out of base.'),
  wildcard: z.boolean().default(false).describe("Use Salt's __env__ in place of a list, and never restart."),
  slashes: z.boolean().default(false).describe("Keep slashes in environments' names, as gitfs does."),
  cachedir: path.default('/var/cache/salt/master').describe("The master's cache."),
});

export type SaltTarget = z.output<typeof saltTarget>;
