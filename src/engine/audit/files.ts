import { appendFileSync, existsSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { maySee, type Actor } from '../../config/actor.js';
import type { Config } from '../../config/schema.js';
import { directoryOf } from '../../plan/naming.js';
import { ifExists, listFolder, makeFolder, parseJson, readText } from '../../system/files.js';
import { redact } from '../../system/secrets.js';
import { prepareStateDir } from '../state-dir.js';
import { stranger, type AuditEntry, type AuditQuery, type Deed } from './entry.js';

// Each kind of entry has files of its own, so that no flood of one kind pushes out another.
const kinds = ['strangers', 'refusals', 'syncs', 'changes'] as const;
type Kind = (typeof kinds)[number];

const fileBytes = 1024 * 1024;
const mostFiles = 16;
const dayMs = 86_400_000;
const longestText = 500;

export function toEntry({
  actor,
  action,
  target = null,
  environment = null,
  reason = null,
  ...rest
}: Deed): AuditEntry {
  const entry = { time: new Date().toISOString(), actor, action, target, environment, reason, ...rest };
  const clean = (_: string, value: unknown) =>
    typeof value === 'string' ? redact(value).slice(0, longestText) : value;
  return JSON.parse(JSON.stringify(entry, clean)) as AuditEntry;
}

/** It needs no lock: an append is one write, and two processes that both start a file lose nothing. */
export function appendEntry(config: Config, entry: AuditEntry): void {
  // A typo before the first run must not leave a `state_dir` that belongs to root.
  if (entry.refused !== undefined && !existsSync(config.state_dir)) return;
  const kind = kindOf(entry);
  const folder = join(config.state_dir, 'audit');
  const files = filesOf(folder, kind);
  let [file] = files;
  if (file === undefined || isFull(file)) {
    prepareStateDir(config);
    makeFolder(folder, { mode: 0o700 });
    const isOld = (one: string): boolean => Date.now() - (ifExists(() => statSync(one).mtimeMs) ?? 0) > 366 * dayMs;
    for (const old of files.filter((one, at) => at >= mostFiles - 1 || isOld(one))) rmSync(old, { force: true });
    // The new file sorts last even if the clock has been set back.
    file = join(folder, `${kind}.${Math.max(Date.now(), file === undefined ? 0 : startOf(file) + 1)}.jsonl`);
  }
  // The line break comes first, so that a line which was cut off spoils no other.
  appendFileSync(file, `\n${JSON.stringify(entry)}`, { mode: 0o600 });
}

/** Newest first. `unsaved` are entries that are not on disk yet. */
export function readAudit(config: Config, query: AuditQuery, by?: Actor, unsaved: AuditEntry[] = []): AuditEntry[] {
  const { limit = Infinity } = query;
  const isWanted = (entry: AuditEntry): boolean => matches(entry, query) && isVisible(entry, by);
  const found = unsaved.filter(isWanted);
  for (const kind of kinds) {
    const most = found.length + limit;
    for (const file of filesOf(join(config.state_dir, 'audit'), kind)) {
      const lines = found.length < most ? (readText(file)?.split('\n') ?? []) : [];
      while (found.length < most && lines.length > 0) {
        const entry = parseJson<AuditEntry>(lines.pop() ?? '');
        if (entry && isWanted(entry)) found.push(entry);
      }
    }
  }
  return found.sort((a, b) => Date.parse(b.time) - Date.parse(a.time)).slice(0, limit);
}

function matches(entry: AuditEntry, { target, environment }: AuditQuery): boolean {
  if (target !== undefined && entry.target !== target) return false;
  if (environment === undefined) return true;
  if (entry.environment === null) return entry.action === 'freeze' || entry.action === 'thaw';
  return directoryOf(entry.environment) === directoryOf(environment);
}

/** Another's refusal may name any target in its reason, so a limited token sees only its own. */
function isVisible({ target, actor, trigger, refused }: AuditEntry, by: Actor | undefined): boolean {
  if (by?.targets === undefined) return true;
  const isOwn = actor === by.name && trigger === 'api';
  return target === null ? isOwn && refused !== undefined : maySee(by, target) && (isOwn || refused === undefined);
}

function kindOf({ actor, action, refused, details = '' }: AuditEntry): Kind {
  if (refused !== undefined) return actor === stranger ? 'strangers' : 'refusals';
  return action === 'sync' && !/(^| )--(?!branch |dry-run)/.test(details) ? 'syncs' : 'changes';
}

/** Newest first. */
function filesOf(folder: string, kind: Kind): string[] {
  const names = listFolder(folder).filter((name) => name.startsWith(`${kind}.`) && startOf(name) > 0);
  return names.sort((a, b) => startOf(b) - startOf(a)).map((name) => join(folder, name));
}

function startOf(file: string): number {
  return Number(/\.(\d+)\.jsonl$/.exec(file)?.[1]);
}

/** A file covers a month at most, so that old entries go soon after their year. */
function isFull(file: string): boolean {
  return Date.now() - startOf(file) > 31 * dayMs || (ifExists(() => statSync(file).size) ?? Infinity) >= fileBytes;
}
