import { z } from 'zod';

export const auditShape = z
  .object({
    time: z.iso.datetime(),
    actor: z.string().describe("A token's name, a Unix user, or the pusher that the forge named."),
    action: z.string().describe("The command's name, such as `rollback`."),
    target: z.string().nullable(),
    environment: z.string().nullable(),
    reason: z.string().nullable().describe('The reason that the actor gave, or why the request was refused.'),
    trigger: z.string().describe('How it was asked for: `cli`, `api`, `webhook`, `fleet` or `nodes`.'),
    details: z.string().optional().describe('What else was asked for, such as `--adopt`.'),
    run: z.string().optional().describe('The run that it started or joined.'),
    refused: z.string().optional().describe("The refusal's code. Nothing was done."),
    client: z.string().optional().describe('The address that a refused request came from.'),
    count: z.int().optional().describe('For requests that proved no secret: how many this entry stands for.'),
  })
  .meta({ id: 'AuditEntry' });

export type AuditEntry = Readonly<z.output<typeof auditShape>>;

/** What a caller has to say for an entry. */
export type Deed = Pick<AuditEntry, 'actor' | 'action' | 'trigger'> & Partial<Omit<AuditEntry, 'time'>>;

export interface AuditQuery {
  readonly target?: string;
  /** Entries about a whole target concern each of its environments only if they are freezes or thaws. */
  readonly environment?: string;
  readonly limit?: number;
}

/** The actor of requests that proved no secret. No token can have this name. */
export const stranger = '(stranger)';

/** Options as a command line spells them, such as `--to 9fceb02 --adopt`. */
export function asFlags(options: Readonly<Record<string, string | boolean | undefined>>): string | undefined {
  const given = Object.entries(options).filter(([, value]) => value);
  return given.map(([name, value]) => (value === true ? `--${name}` : `--${name} ${value}`)).join(' ') || undefined;
}

/** One line for people, without the time and the actor. */
export function describeDeed({ action, target, environment, details, reason, refused, count }: AuditEntry): string {
  const what = [action, [target, environment].filter(Boolean).join('/'), details].filter(Boolean).join(' ');
  const outcome = refused && `, refused${count !== undefined && count > 1 ? ` ${count} times` : ''}`;
  return `${what}${outcome ?? ''}${reason === null ? '' : `: ${reason}`}`;
}
