import { rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { nodeAt } from '../../plan/paths.js';
import type { Generation, Home, Staged } from '../../store/index.js';
import type { Problem } from '../../system/errors.js';
import { ifExists, listFolder, makeFolder, readJson, writeAtomically } from '../../system/files.js';
import { describeFaults } from './describe.js';
import type { Fault } from './judge.js';

/**
 * What is known of a tree that has gone live. It is filed under the tree's fingerprint, so a rollback finds it again.
 * A tree with nothing to say has no file.
 */
export interface Findings {
  readonly faults: readonly Fault[];
  /** Set while some of it is unchecked: the manifest that it is to be compared with, or null for the default branch's. */
  readonly since?: string | null;
  /** Why it has stayed unchecked. The next push to it tries again. */
  readonly failure?: Problem;
}

const dayMs = 86_400_000;

export function readFindings(home: Home, { fingerprint }: Generation): Findings {
  return readJson<Findings>(join(folderOf(home), fingerprint)) ?? { faults: [] };
}

export function saveFindings(home: Home, { fingerprint }: Generation, findings: Findings): void {
  const file = join(folderOf(home), fingerprint);
  try {
    makeFolder(folderOf(home), { mode: 0o700 });
    if (findings.faults.length === 0 && findings.since === undefined) rmSync(file, { force: true });
    else writeAtomically(file, JSON.stringify(findings), { mode: 0o600 });
  } catch {
    // A full disk must not keep a tree from going live for the sake of a warning.
  }
}

/** Before a switch, so that a run which is killed after it leaves the review to the next. It parses nothing. */
export function noteUnchecked(home: Home, { generation, manifest }: Staged, live: Generation | undefined): void {
  const { faults, since = live?.manifest ?? null } = live ? readFindings(home, live) : { faults: [] };
  const isThere = ({ path, id }: Fault): boolean => {
    const node = nodeAt(manifest, path);
    return node?.kind === 'file' && node.id === id;
  };
  saveFindings(home, generation, { faults: faults.filter(isThere), since });
}

/** The fingerprints that have findings. */
export function listFindings(home: Home): Set<string> {
  return new Set(listFolder(folderOf(home)));
}

/** What `status` and each run say of a live generation. A machine with no parser is left to `doctor`. */
export function warningsOf({ faults, failure }: Findings): Problem[] {
  return [
    ...(faults.length > 0 ? [{ code: 'check_failed', message: `It is live, but ${describeFaults(faults)}` }] : []),
    ...(failure && failure.code !== 'parser_missing'
      ? [{ ...failure, message: `It is not checked. ${failure.message}` }]
      : []),
  ];
}

/** Gives the warnings of each of a target's live generations, for `status`. */
export function warningsIn(home: Home, target: string): (live: Generation) => Problem[] {
  const listed = listFindings(home);
  return (live) => {
    const { environment, fingerprint } = live;
    return (listed.has(fingerprint) ? warningsOf(readFindings(home, live)) : []).map(({ code, message }) => ({
      code,
      message: `${target}/${environment}: ${message}`,
      target,
      environment,
    }));
  };
}

/** Findings are written before their generation has a record, so young ones stay. */
export function tidyFindings(home: Home, retained: readonly Generation[]): void {
  const unused = listFindings(home);
  for (const { fingerprint } of retained) unused.delete(fingerprint);
  for (const file of [...unused].map((name) => join(folderOf(home), name)))
    if ((ifExists(() => statSync(file).mtimeMs) ?? 0) < Date.now() - dayMs) rmSync(file, { force: true });
}

function folderOf({ stateFolder }: Home): string {
  return join(stateFolder, 'findings');
}
