import { z } from 'zod';
import { oneOrMany, path, text } from '../fields.js';

const impact = z.strictObject({
  comment: z
    .enum(['off', 'counts', 'titles'])
    .default('off')
    .describe("What a comment on each merge request tells: counts, or the resources' titles too."),
  parallel: z.int().min(1).default(2).describe('How many compiles run at once.'),
  master_config: path.optional().describe("Salt's main config file, or puppet.conf, if it is not in its usual place."),
  read: oneOrMany(path).default([]).describe('More files and folders that code in the sandbox may read.'),
  sandbox: z.boolean().default(true).describe("If false, a branch's code runs with all the rights of gitroots."),
});

/** The keys of Salt and Puppet targets. */
export const impactKeys = {
  check_nodes: oneOrMany(text).optional().describe('Nodes that must compile before a protected environment switches.'),
  impact: impact.optional().describe('How nodes are compiled for impact and check_nodes.'),
};

export type ImpactConfig = z.output<typeof impact>;

export const impactDefaults: ImpactConfig = impact.parse({});

export function nodesToCheck(target: { type: string; check_nodes?: string[] | undefined }): string[] {
  return target.check_nodes ?? [];
}
