import { emptyFolder } from '../../plan/manifest.js';
import { liveIn, readSnapshot, sharedPool, type Generation } from '../../store/index.js';
import { toProblem } from '../../system/errors.js';
import { listFindings, readFindings, saveFindings, warningsOf, type Findings } from '../checks/findings.js';
import { judgeOf } from '../checks/judge.js';
import { builtTree, changedCode, liveDefault } from '../checks/trees.js';
import type { Context } from '../context.js';
import type { Notes } from '../values.js';

/** Parses what has gone live unchecked in these environments, and warns of each file in them that is still broken. */
export async function review(environments: Iterable<string>, context: Context): Promise<Notes> {
  const { target, cause } = context;
  const { store, checks } = target;
  if (checks === undefined) return {};
  if (checks.isEnforced && cause.triggers.some((trigger) => trigger === 'startup' || trigger === 'reload'))
    judgeOf(target)
      ?.start()
      .catch(() => {});

  const listed = listFindings(store);
  if (listed.size === 0) return {};
  const { live } = readSnapshot(store);
  const generations = [...environments]
    .flatMap((name) => live.get(name) ?? [])
    .filter(({ fingerprint }) => listed.has(fingerprint))
    .sort((a, b) => Number(a.pool === sharedPool) - Number(b.pool === sharedPool));
  let missing: Findings['failure'];
  for (const generation of generations) {
    const { environment, id } = generation;
    let findings = readFindings(store, generation);
    // A rollback waits for no parser.
    if (findings.since !== undefined && !findings.failure && !cause.isDryRun && cause.task !== 'rollback') {
      const doing = { step: 'check', environment, waitingFor: 'its files to be parsed' };
      const due = findings;
      findings = missing
        ? { ...due, failure: missing }
        : await context.watch(doing, () => settle(generation, due, context));
      if (context.signal.aborted) break;
      if (findings.failure?.code === 'parser_missing') missing = findings.failure;
      saveFindings(store, generation, findings);
      if (liveIn(store, environment)?.id !== id) continue;
    }
    for (const warning of warningsOf(findings)) context.warn({ ...warning, environment });
  }
  return {};
}

async function settle(generation: Generation, due: Findings, { target, signal }: Context): Promise<Findings> {
  const { store, checks } = target;
  try {
    const [judge, manifest] = [judgeOf(target), store.catalog.manifest(generation.manifest)];
    if (!checks || !judge || !manifest) return due;
    const other = liveDefault(target);
    const since = due.since ?? (other?.environment === generation.environment ? undefined : other?.manifest);
    const tree = builtTree(store, generation, manifest);
    const code = await changedCode(checks, store.catalog.manifest(since ?? '') ?? emptyFolder, tree);
    const found = await judge.findFaults(code, tree, generation.pool !== sharedPool, signal);
    const faults = new Map([...due.faults, ...found].map((fault) => [fault.path, fault]));
    return { faults: [...faults.values()] };
  } catch (error) {
    return { ...due, failure: toProblem(error) };
  }
}
