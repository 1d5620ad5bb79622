import { emptyFolder } from '../../plan/manifest.js';
import { withNode } from '../../plan/paths.js';
import { liveIn, readSnapshot, sharedPool, type Generation } from '../../store/index.js';
import { toProblem, type Problem } from '../../system/errors.js';
import { listFindings, readFindings, saveFindings, warningsOf, type Findings } from '../checks/findings.js';
import { judgeOf } from '../checks/judge.js';
import { builtTree, changedCode, liveDefault } from '../checks/trees.js';
import type { Context } from '../context.js';
import type { Notes } from '../values.js';

/** Parses what has gone live unchecked in these environments, and warns of each file in them that is still broken. */
export async function review(environments: Iterable<string>, context: Context): Promise<Notes> {
  const { target, cause, signal } = context;
  const { store, checks } = target;
  if (checks === undefined) return {};
  // So that a daemon's first push need not wait for the parser to load. That push says why if it does not.
  if (checks.isEnforced && cause.triggers.some((trigger) => trigger === 'startup' || trigger === 'reload'))
    judgeOf(target)
      ?.start()
      .catch(() => {});

  const mayParse = !cause.isDryRun && cause.task !== 'rollback' && cause.task !== 'adopt-pin';
  const warnings: Problem[] = [];
  /** Once the parser has failed to load, it is not started again for each environment. */
  let missing: Problem | undefined;
  for (const generation of withFindings(environments, context)) {
    const { environment, id } = generation;
    let findings = readFindings(store, generation);
    if (mayParse && findings.since !== undefined && findings.failure === undefined) {
      findings = missing ? { ...findings, failure: missing } : await parse(generation, findings, context);
      if (signal.aborted) break;
      if (findings.failure?.code === 'parser_missing') missing = findings.failure;
      saveFindings(store, generation, findings);
      if (liveIn(store, environment)?.id !== id) continue;
    }
    warnings.push(...warningsOf(findings).map((warning) => ({ ...warning, environment })));
  }
  return { warnings };
}

/** The protected ones come first. */
function withFindings(environments: Iterable<string>, { target: { store } }: Context): Generation[] {
  const listed = listFindings(store);
  if (listed.size === 0) return [];
  const { live } = readSnapshot(store);
  return [...environments]
    .flatMap((name) => live.get(name) ?? [])
    .filter(({ fingerprint }) => listed.has(fingerprint))
    .sort((a, b) => Number(a.pool === sharedPool) - Number(b.pool === sharedPool));
}

async function parse(generation: Generation, due: Findings, context: Context): Promise<Findings> {
  const { target, signal } = context;
  const { store, checks } = target;
  const { environment, pool } = generation;
  try {
    const [judge, manifest] = [judgeOf(target), store.catalog.manifest(generation.manifest)];
    if (!checks || !judge || !manifest) return due;
    const other = due.since ? undefined : liveDefault(target);
    const since = due.since ?? (other?.environment === environment ? undefined : other?.manifest);
    // What was broken counts as new, as an upgrade or another setting may have mended it.
    const checked = due.faults.reduce(
      (rest, { path }) => withNode(rest, path, undefined),
      store.catalog.manifest(since ?? '') ?? emptyFolder,
    );
    const tree = builtTree(store, generation, manifest);
    const faults = await context.watch({ step: 'check', environment, waitingFor: 'its files to be parsed' }, async () =>
      judge.findFaults(await changedCode(checks, checked, tree), tree, pool !== sharedPool, signal),
    );
    return { faults };
  } catch (error) {
    return { ...due, failure: toProblem(error) };
  }
}
