import { z } from 'zod';
import { httpUrl, path } from '../fields.js';
import { targetKeys } from './target.js';

export const puppetTarget = z.strictObject({
  type: z.literal('puppet'),
  ...targetKeys,
  flush: z
    .strictObject({ url: httpUrl, cert: path.optional(), key: path.optional(), ca: path.optional() })
    .optional()
    .describe("Flush puppetserver's environment cache in place of a restart."),
  forge: z.strictObject({ url: httpUrl.optional() }).optional().describe('Where Forge modules come from.'),
  generate_types: z.boolean().default(false).describe('Run "puppet generate types" on each staged tree.'),
});

export type PuppetTarget = z.output<typeof puppetTarget>;
