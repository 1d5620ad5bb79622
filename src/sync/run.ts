import { z } from 'zod';
import type { Actor } from '../config/actor.js';
import type { Move } from '../plan/moved.js';
import type { Problem } from '../system/errors.js';

export type Trigger =
  'webhook' | 'schedule' | 'startup' | 'api' | 'cli' | 'drift' | 'retry' | 'reload' | 'fleet' | 'thaw' | 'nodes';

/** A reason to look at git. It never says what to deploy. With only a trigger, it asks for a full resync. */
export interface Hint {
  readonly trigger: Trigger;
  /** Absent for what gitroots does by itself. */
  readonly by?: Actor | undefined;
  /** Only this target. */
  readonly target?: string;
  /** Only what uses these remotes, spelled as `Engine.remotes()` gives them. */
  readonly remotes?: readonly string[];
  /** Only what follows these full refs, such as `refs/heads/main`. */
  readonly refs?: readonly string[];
  /** Only the environments of this branch, which an operator named: fetches all that they use, and touches no other. */
  readonly branch?: string;
  readonly dryRun?: boolean;
  readonly adopt?: boolean;
  readonly forcePrune?: boolean;
  /** The commits that this run finds need not pass CI. */
  readonly skipCi?: boolean;
  /** Commits that an admin has let through without CI on another master. */
  readonly skipped?: readonly string[];
}

/** Who asks, how, and of which target. */
export type Asker = Pick<Hint, 'trigger' | 'by' | 'target'>;

// These shapes are both the types below and the schemas of the OpenAPI file.

const time = z.iso.datetime();

export const problemShape = z
  .object({
    code: z.string(),
    message: z.string(),
    target: z.string().optional(),
    environment: z.string().optional(),
    remote: z.string().optional(),
  } satisfies Record<keyof Problem, z.ZodType>)
  .meta({ id: 'Problem' });

export const moveShape = z
  .object({
    kind: z.string(),
    name: z.string(),
    remote: z.string().optional(),
    ref: z.string().optional(),
    from: z.string().nullable().describe("A commit, a version or a module's tag. Null for a layer that is new."),
    to: z.string().nullable().describe('Null for a layer that has gone.'),
    commit: z.string().optional().describe('The new commit, for a layer from git.'),
    subject: z.string().optional(),
    author: z.string().optional(),
  } satisfies Record<keyof Move, z.ZodType>)
  .meta({ id: 'Move' });

const environmentShape = z.object({
  target: z.string(),
  name: z.string(),
  branch: z.string(),
  action: z.enum(['created', 'updated', 'unchanged', 'removed', 'held', 'failed']),
  commit: z.string().nullable().describe("The first layer's commit: for `failed`, the one that did not go live."),
  generation: z.string().nullable().describe('What is live after the run.'),
  /** The first layer's remote. */
  remote: z.string().optional(),
  /** When it was switched. */
  live_at: time.optional(),
  moved: z
    .array(moveShape)
    .optional()
    .describe('The layers that moved. For `failed` and `held`, those that were to move.'),
  rolled_back: z.boolean().optional().describe('True if it was switched to a pin.'),
  behind: z
    .array(moveShape)
    .optional()
    .describe('For a pinned environment: the sources that would move without the pin.'),
  waiting: z.string().optional().describe("For `held`: the first layer's commit that waits."),
  url: z.string().optional().describe('For `held`: a page that says more, such as that of the CI job.'),
  retry_at: time.optional().describe('For `held`: when a daemon looks at it again.'),
  code: z.string().optional(),
  message: z.string().optional(),
});

const driftShape = z.object({
  target: z.string(),
  /** Absent for the config file. */
  environment: z.string().optional(),
  path: z.string(),
  kind: z.enum(['modified', 'missing', 'added']),
  repaired: z.boolean(),
  kept: z.string().optional().describe('Where the edited version was put.'),
  unlisted: z.int().optional().describe('How many more edits in this environment the list leaves out.'),
});

export const runShape = z.object({
  id: z.string(),
  ok: z.boolean(),
  environments: z.array(environmentShape),
  restarted: z.array(z.string()),
  flushed: z.array(z.string()),
  warnings: z.array(problemShape),
  /** Each failed environment is here too. */
  errors: z.array(problemShape),
  targets: z.array(z.string()),
  /** Published as any text, so that a new trigger breaks no client. */
  triggers: z.array(z.string() as z.ZodType<Trigger>),
  full: z.boolean().describe('Whether it looked at every remote and environment of its targets.'),
  dry_run: z.boolean(),
  /** When its first hint arrived. */
  requested_at: time,
  started_at: time,
  finished_at: time,
  steps: z.record(z.string(), z.number()).describe('Milliseconds by pipeline step.'),
  /** Hand edits that it found. */
  drift: z.array(driftShape),
  /** In a dry run: how each config file would change, as a unified diff. */
  config_diffs: z.array(z.object({ target: z.string(), path: z.string(), diff: z.string() })).optional(),
});

type DeepReadonly<T> = { readonly [Key in keyof T]: DeepReadonly<T[Key]> };

export type Run = DeepReadonly<z.output<typeof runShape>>;
export type EnvironmentResult = Run['environments'][number];
export type Action = EnvironmentResult['action'];
export type Drift = Run['drift'][number];

export function countDrift(drift: readonly Drift[]): number {
  return drift.reduce((count, { unlisted = 0 }) => count + 1 + unlisted, 0);
}

/** A run that was asked for. `done` never rejects. */
export interface Ticket {
  readonly id: string;
  readonly done: Promise<Run>;
}
