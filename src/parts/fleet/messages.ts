import { z } from 'zod';
import { identifier, innerPath } from '../../config/fields.js';
import type { Log } from '../../engine/part.js';
import { directoryOf } from '../../plan/naming.js';
import { digest } from '../../system/digest.js';
import { parseJson } from '../../system/files.js';
import type { Entry } from './bucket.js';

// All that travels over NATS. Unknown fields are dropped, not refused, so that a fleet can be upgraded node by node.

const time = z.iso.datetime();
const commit = z.string().regex(/^(?:[0-9a-f]{40}|[0-9a-f]{64})$/);
const word = z.string().regex(/^\P{Cc}+$/u);
const problem = z.object({ code: z.string(), message: z.string() });

export const hintMessage = z.object({
  /** The process that sent it. */
  from: z.string(),
  target: identifier.optional(),
  remotes: z.array(word).optional(),
  refs: z.array(z.string().regex(/^refs\/[^\p{Cc} ~^:?*[\\]+$/u)).optional(),
  branch: word.optional(),
  /** The commits that went live on the sender without CI. */
  skipped: z.array(commit).readonly().optional(),
});

const layer = z.object({
  kind: word,
  name: word,
  remote: word.refine((url) => !url.startsWith('-')).optional(),
  ref: word.optional(),
  commit: commit.optional(),
  version: word.optional(),
  root: innerPath,
  mount: innerPath,
  replaces: z.boolean().optional(),
  exclude: z.array(z.string()).readonly().optional(),
  detail: z.record(z.string(), z.string()).optional(),
});

/** A pin, or with `null` its removal. Of two decisions on one environment, the later holds. */
export const decisionMessage = z.object({
  target: identifier,
  environment: word.refine((name) => !name.startsWith('.')),
  pin: z
    .object({
      branch: word,
      commit,
      layers: z.array(layer).min(1).readonly(),
      pinned_at: time,
      pinned_by: z.string().optional(),
    })
    .nullable(),
  /** The target's remotes, in order, as the node that decided spells them. */
  sources: z.array(z.string()),
  node: z.string(),
  at: time,
});

/** A freeze or a thaw. It shares the bucket of pins, which a fleet's NATS user may already use. */
export const freezeMessage = z.object({
  target: identifier,
  decision: z.object({
    environment: word.nullable(),
    freeze: z.object({ reason: z.string(), until: time.nullable() }).nullable(),
    by: z.string(),
    at: time,
  }),
});

/** What a node has live. */
export const reportMessage = z.object({
  node: identifier,
  at: time,
  /** The revision up to which it has finished the run of every hint. */
  done: z.int(),
  targets: z.array(
    z.object({
      name: z.string(),
      last_run_at: time.nullable(),
      restart_owed: z.boolean(),
      errors: z.array(problem),
      /** Whether any freeze is in force. A release that knows no freezes leaves it out. */
      frozen: z.boolean().optional(),
    }),
  ),
  environments: z.array(
    z.object({
      target: z.string(),
      name: z.string(),
      commit: commit.nullable(),
      /** Equal on two nodes if all their layers are. */
      content: z.string().nullable(),
      live_at: time.nullable(),
      pinned: z.boolean(),
      error: problem.optional(),
    }),
  ),
});

/** A process's claim to restart a master. One that has won says `asking` until it is first renewed. */
export const leaseMessage = z.object({ node: z.string(), state: z.enum(['asking', 'restarting', 'failed']) });

export type HintMessage = z.output<typeof hintMessage>;
export type Decision = z.output<typeof decisionMessage>;
export type FreezeMessage = z.output<typeof freezeMessage>;
export type MemberReport = z.output<typeof reportMessage>;
export type Lease = z.output<typeof leaseMessage>;

/** An entry's value. One that is malformed is logged and dropped. */
export function decode<T extends z.ZodType>(schema: T, entry: Entry | undefined, log: Log): z.output<T> | undefined {
  if (entry?.text === undefined) return undefined;
  const result = schema.safeParse(parseJson(entry.text));
  if (result.success) return result.data;
  const field = result.error.issues[0]?.path.join('.') || 'not a JSON object';
  log.warn(`Dropped a malformed message from the fleet: ${entry.key} (${field}).`, { code: 'fleet_message_invalid' });
  return undefined;
}

/** NATS keys take few characters, and branch names many. The digest keeps apart what the readable part does not. */
export function keyOf(...names: readonly string[]): string {
  return [...names.map((name) => name.replace(/[^\w-]/g, '_').slice(0, 64)), digest(names, 16)].join('.');
}

/** No pin's key starts like this. */
export const freezePrefix = 'freeze=';

export function freezeKey(target: string, environment: string | null): string {
  return freezePrefix + keyOf(target, environment === null ? '*' : directoryOf(environment));
}

/** Easy to type, for taking a retired node off the list. A node's name never holds `=`. */
export function nodeKey(node: string): string {
  return node.replace(/\.(?=\.|$)/g, '=');
}
