import { z } from 'zod';
import { moveShape } from '../../sync/run.js';

const side = z.object({
  environment: z.string(),
  generation: z.string().nullable().describe('Null for a commit that was never live.'),
  commit: z.string().describe("The first layer's commit."),
});

export const diffShape = z
  .object({
    target: z.string(),
    from: side,
    to: side,
    commits: z
      .array(
        z.object({
          commit: z.string(),
          subject: z.string(),
          author: z.string(),
          source: z.string(),
          change: z.enum(['added', 'removed']).describe('`removed` if only `from` has it.'),
        }),
      )
      .describe('By source, newest first.'),
    commits_complete: z.boolean().describe('False if a source has more than are listed, or its mirror lacks them.'),
    layers: z.array(moveShape),
    files: z.array(
      z.object({
        path: z.string(),
        change: z.enum(['added', 'modified', 'removed']),
        patch: z.string().optional().describe('Only from the command line, with --patch.'),
      }),
    ),
  })
  .meta({ id: 'Diff' });

export type Diff = z.output<typeof diffShape>;

export interface DiffOptions {
  readonly target?: string | undefined;
  /** A generation, a commit, a tag or an environment. */
  readonly from?: string | undefined;
  readonly to?: string | undefined;
  /** Adds the files' text, which may hold secrets. */
  readonly patch?: boolean | undefined;
}
