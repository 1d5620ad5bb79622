import type { Actor } from '../../config/actor.js';
import type { Config } from '../../config/schema.js';
import { shortName } from '../../plan/refs.js';
import type { Asker, Hint } from '../../sync/run.js';
import { Failure, UsageError, messageOf } from '../../system/errors.js';
import { asFlags, stranger, type AuditEntry, type AuditQuery, type Deed } from './entry.js';
import { appendEntry, readAudit, toEntry } from './files.js';

/** Who asked for what. */
export interface Audit {
  /** It never throws: a full disk must not stop a rollback. */
  record(deed: Deed): void;
  /** Newest first, and only what `by` may see. */
  read(query?: AuditQuery, by?: Actor): AuditEntry[];
}

/** What is asked for, without who asks. */
export type Attempt = Omit<Deed, 'actor' | 'trigger'>;

interface Events {
  emit(event: 'audit', entry: AuditEntry): void;
  emit(event: 'trouble', error: unknown): void;
}

/** After a stranger's refusal, those of the same action are only counted for this long. */
const countMs = 600_000;

export class Trail implements Audit {
  /** By action: the last refusal that was only counted. */
  private readonly counted = new Map<string, AuditEntry | undefined>();

  constructor(
    private readonly config: () => Config,
    private readonly events: Events,
  ) {}

  record(deed: Deed): void {
    const { actor, action, refused } = deed;
    if (actor !== stranger || refused === undefined) return this.save(toEntry(deed));
    const entry = toEntry({ ...deed, count: (this.counted.get(action)?.count ?? 0) + 1 });
    if (this.counted.has(action)) return void this.counted.set(action, entry);
    this.counted.set(action, undefined);
    setTimeout(() => this.flush([action]), countMs).unref();
    this.save(entry);
  }

  /** What gitroots does by itself has no actor, and is not recorded. */
  note({ by, trigger, target }: Asker, attempt: Attempt): void {
    if (by) this.record({ actor: by.name, trigger, target, ...attempt });
  }

  /** Runs `work`, and records it as refused if it throws for the caller's mistake. */
  refusing<T>(asker: Asker, attempt: Attempt, work: () => T): T {
    try {
      return work();
    } catch (error) {
      if (error instanceof UsageError) this.note(asker, { ...attempt, refused: error.code, reason: error.message });
      throw error;
    }
  }

  read(query: AuditQuery = {}, by?: Actor): AuditEntry[] {
    const unsaved = [...this.counted.values()].filter((entry) => entry !== undefined);
    return readAudit(this.config(), query, by, unsaved);
  }

  /** Saves what has been counted. */
  flush(actions = [...this.counted.keys()]): void {
    for (const action of actions) {
      const entry = this.counted.get(action);
      this.counted.delete(action);
      if (entry) this.save(entry);
    }
  }

  private save(entry: AuditEntry): void {
    try {
      appendEntry(this.config(), entry);
    } catch (error) {
      const message = `The audit trail lacks this ${entry.action} by ${entry.actor}: ${messageOf(error)}`;
      this.events.emit('trouble', new Failure('audit_failed', message));
    }
    this.events.emit('audit', entry);
  }
}

export function syncAttempt({ branch, refs, dryRun, adopt, forcePrune, skipCi }: Hint): Attempt {
  const flags = { adopt, 'force-prune': forcePrune, 'skip-ci': skipCi, 'dry-run': dryRun };
  return { action: 'sync', details: asFlags({ ...flags, branch: branch ?? refs?.map(shortName).join() }) };
}
