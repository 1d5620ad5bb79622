import { z } from 'zod';

/** The key of Salt and Puppet targets. */
export const checks = z
  .enum(['enforce', 'warn', 'off'])
  .default('warn')
  .describe(
    'Whether new code that the master cannot parse is kept out, goes live with a warning, or is not looked for.',
  );
