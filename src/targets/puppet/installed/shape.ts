import { z } from 'zod';

const listedModule = z.object({
  name: z.string().describe('As Puppet code names it.'),
  full_name: z.string().nullable().describe('owner-name, from its metadata.json.'),
  version: z.string().nullable().describe('Its Forge release, or the version in its metadata.json, or its tag.'),
  kind: z.enum(['forge', 'git', 'local']),
  remote: z.string().optional(),
  ref: z.string().optional(),
  commit: z.string().optional(),
  latest: z.string().nullable().describe("With outdated: the Forge's current release, or the highest release tag."),
  outdated: z.boolean().optional().describe('Whether latest is newer.'),
  deprecated: z.boolean().optional(),
});

const problem = z.object({
  code: z
    .string()
    .describe('dependency_missing, dependency_conflict, metadata_invalid, module_deprecated or lookup_failed.'),
  module: z.string().describe('For a dependency, the module that asks for it.'),
  dependency: z.string().optional(),
  message: z.string(),
});

export const moduleList = z.object({ modules: z.array(listedModule), problems: z.array(problem) });

export type ListedModule = z.output<typeof listedModule>;
export type ModuleList = z.output<typeof moduleList>;
