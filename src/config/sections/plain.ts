import { z } from 'zod';
import { path } from '../fields.js';
import { targetKeys } from './target.js';

export const plainTarget = z
  .strictObject({
    type: z.literal('plain'),
    ...targetKeys,
    config_file: path.optional().describe('A file to render from the template.'),
  })
  .refine((target) => target.config_file === undefined || target.template !== undefined, {
    path: ['config_file'],
    error: 'needs a template: a plain target has no built-in one',
  });

export type PlainTarget = z.output<typeof plainTarget>;
