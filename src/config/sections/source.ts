import { z } from 'zod';
import { filter, fromBaseFolder, innerPath, pattern, text } from '../fields.js';

const remote = text
  .refine((url) => !url.startsWith('-'), 'must be a git URL or a path')
  // As for git, a colon before any slash makes it a URL; anything else is a path.
  .transform((url) => (/^[^/]+:/.test(url) ? url : fromBaseFolder(url)));

export const source = z.strictObject({
  remote: remote.describe('The git URL, or a local path.'),
  name: text.optional().describe('How runs and messages call it.'),
  branches: filter.optional().describe('Which of its branches become environments.'),
  tags: z.union([z.boolean(), filter]).default(false).describe('Whether its tags, or which, become environments.'),
  ref: text.optional().describe('A fixed branch, tag or commit, the same in every environment.'),
  fallback: text.optional().describe('The branch to use for environments that this remote lacks.'),
  environments: z.boolean().optional().describe('Whether it adds environments. Without a ref, it does by default.'),
  applies_to: filter.optional().describe('Which environments, by name, it may add or be a layer of.'),
  root: innerPath.default('').describe('The subfolder to take.'),
  mount: innerPath.default('').describe('Where to place it in the environment.'),
  optional: z.boolean().optional().describe('Whether a missing root or ref is only a warning, as in gitfs.'),
  submodules: z.boolean().optional().describe("Whether its submodules are served, in place of the target's setting."),
  wait_for_ci: z.boolean().optional().describe('Whether protected environments wait until its commits pass CI.'),
  base: text.optional().describe("The branch that is Salt's base."),
  prefix: text.optional().describe("Put before its environments' names, with _."),
  strip_component: pattern
    .optional()
    .describe("A start, or each match of a /regex/, to leave out of environments' names."),
  overrides: z
    .record(text, z.strictObject({ ref: text.optional(), root: innerPath.optional(), mount: innerPath.optional() }))
    .optional()
    .describe('Another ref, root or mount, by environment.'),
});

export type SourceConfig = z.output<typeof source>;
