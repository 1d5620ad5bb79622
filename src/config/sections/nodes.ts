import { z } from 'zod';
import { timeLimit } from '../fields.js';

/** The key of Salt and Puppet targets. */
export const autoRollback = z
  .strictObject({
    failed: z.int().min(1, 'must be at least 1').describe('How many nodes that were fine have to fail.'),
    within: timeLimit.describe('For how long after the deploy their failures count.'),
  })
  .optional()
  .describe('Roll a protected environment back, and pin it, when nodes start to fail on new code.');
