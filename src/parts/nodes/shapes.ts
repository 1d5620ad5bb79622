import { z } from 'zod';

export const mostDetail = 500;

const name = z.string().regex(/^\P{Cc}{1,255}$/u, 'must be one line of 1 to 255 characters');
const outcome = z
  .enum(['ok', 'failed', 'not_compiled', 'cached'])
  .describe('`cached` is a run of the cached catalog, after the node got no new one.');

/** What a master sends after a node's run. Unknown fields are dropped, so the sender may be of a newer release. */
export const reportShape = z.object({
  node: name.describe("The node's name, as the master has authenticated it."),
  environment: name,
  target: z.string().optional().describe('By default, the first of this type that has the environment.'),
  outcome,
  failures: z.int().min(0).default(0).describe('How many resources or states failed.'),
  detail: z.string().optional().describe(`The first error. ${mostDetail} characters are kept, for admins.`),
  version: z.string().optional().describe('Any text that holds the generation or the commit that was run.'),
  seconds: z.number().min(0).default(0).describe('How long ago its code was compiled.'),
});

export type Report = z.output<typeof reportShape>;

/** A node's last run, as it is stored and sent to the fleet. */
export const lastRunShape = z.object({
  target: name,
  name,
  environment: name,
  /** In milliseconds. */
  time: z.int().min(0).max(8e15),
  outcome,
  failures: z.int(),
  commit: name.optional(),
  /** Stands for all layers, and is the same on every master. */
  content: name.optional(),
  inferred: z.boolean(),
  /** The content that it ran before this one, if its last run of that was fine. */
  fine_on: name.optional(),
  /** The master that took the report, if that was another. */
  master: name.optional(),
});

/** `detail` can quote secrets, and so stays on the master that took the report. */
export type LastRun = Readonly<z.output<typeof lastRunShape> & { detail?: string | undefined }>;

const nodeShape = z.object({
  name: z.string(),
  target: z.string(),
  environment: z.string(),
  commit: z.string().nullable().describe('The commit that it ran, or failed on. Null if that is unknown.'),
  inferred: z.boolean().describe('True if the report named no commit, so this is what was live at the time.'),
  status: z.enum(['ok', 'failed']),
  current: z.boolean().describe('Whether the run had what is live now, in every layer.'),
  time: z.iso.datetime().describe('When the report arrived.'),
  reason: z.string().optional().describe('Why it failed, without any text from the run.'),
  detail: z.string().optional().describe('The first error, for admins. It can quote secrets.'),
  master: z.string().optional().describe('In a fleet: the master that took the report, if that was another.'),
});

const tallyShape = z.object({
  target: z.string(),
  environment: z.string(),
  commit: z.string().nullable().describe('What is live.'),
  nodes: z.int(),
  current: z.int(),
  failed: z.int(),
});

export const nodeListShape = z.object({ nodes: z.array(nodeShape), environments: z.array(tallyShape) });

export type NodeRow = z.output<typeof nodeShape>;
export type Tally = z.output<typeof tallyShape>;
export type NodeList = z.output<typeof nodeListShape>;
