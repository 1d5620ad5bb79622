import { z } from 'zod';
import { findProject, type ForgeSite } from '../../plan/forges.js';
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

interface Compiled {
  readonly sources: readonly { readonly remote: string }[];
  readonly check_nodes?: string[] | undefined;
  readonly impact?: ImpactConfig | undefined;
}

export const nodesToCheck = (target: Compiled): string[] => target.check_nodes ?? [];

export const usesImpact = (target: Compiled): boolean => target.impact !== undefined || nodesToCheck(target).length > 0;

export const hasComments = (target: Compiled): boolean => (target.impact?.comment ?? 'off') !== 'off';

export function checkComments(
  config: { targets: Record<string, Compiled>; report?: { commit_status: readonly ForgeSite[] } | undefined },
  context: z.RefinementCtx,
): void {
  const isOnForge = ({ remote }: { remote: string }) => findProject(config.report?.commit_status, remote);
  for (const [name, target] of Object.entries(config.targets)) {
    if (!hasComments(target) || target.sources.some(isOnForge)) continue;
    const message =
      "needs a forge, and report.commit_status has none for this target's remotes. " +
      'Add one, with "post: false" if it is to set no statuses';
    context.addIssue({ code: 'custom', path: ['targets', name, 'impact', 'comment'], message });
  }
}
