import { z } from 'zod';

const side = z.object({ environment: z.string(), commit: z.string(), generation: z.string() });

const change = z.object({
  resource: z.string().describe('Such as `Package[nginx]`, or `pkg.installed[nginx]`.'),
  type: z.string(),
  change: z.enum(['added', 'modified', 'removed']),
  parameters: z.array(z.string()).optional().describe('For `modified`: those that differ.'),
});

const node = z.object({
  name: z.string(),
  status: z.enum(['changed', 'unchanged', 'failed', 'unchecked']),
  changes: z.array(change),
  reason: z.string().optional().describe('For `failed` and `unchecked`.'),
  notes: z.array(z.string()).describe('Where the result is approximate.'),
});

export const impactShape = z
  .object({
    target: z.string(),
    from: side.describe('What it is compared against.'),
    to: side,
    behind: z.int().describe('How many commits of `from` are not in `to`. Their changes show in reverse.'),
    nodes: z.array(node),
    left_out: z.int().describe('How many known nodes the sample leaves out.'),
    notes: z.array(z.string()),
  })
  .meta({ id: 'Impact' });

/** `values` is for the command line alone: the old and the new one, by parameter. */
export type Change = z.output<typeof change> & { values?: Record<string, { from?: string; to?: string }> };
export type NodeImpact = Omit<z.output<typeof node>, 'changes'> & { changes: Change[] };
export type Impact = Omit<z.output<typeof impactShape>, 'nodes'> & { nodes: NodeImpact[] };

export interface ImpactOptions {
  readonly target?: string;
  readonly against?: string;
  readonly node?: readonly string[];
  readonly all?: boolean;
  readonly values?: boolean;
  readonly signal?: AbortSignal;
  /** The request is sound, and code is about to run. */
  readonly onStart?: (target: string) => void;
  readonly onProgress?: (done: number, total: number) => void;
}
