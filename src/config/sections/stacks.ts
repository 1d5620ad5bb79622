import type { z } from 'zod';

export const stacksKeys = {};

/** What can be checked only against the whole config. */
export function checkStacks(_config: { targets: Record<string, unknown> }, _context: z.RefinementCtx): void {}
