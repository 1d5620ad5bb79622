import { emptyFolder } from '../../plan/manifest.js';
import { notLive } from '../../plan/pushed.js';
import { readHistory } from '../../store/index.js';
import { unlessAborted } from '../../system/abort.js';
import type { Checks, Tree } from '../../targets/checks.js';
import type { JobContext } from '../context.js';
import type { Candidate, Job } from '../values.js';
import { describeFaults } from './describe.js';
import { judgeOf } from './judge.js';
import { missingParser } from './parser.js';
import { builtTree, changedCode, liveDefault } from './trees.js';

/** Under `checks: enforce`: why a tree may not go live, if its new code does not parse. Throws if there is no parser. */
export async function findRefusal({ job, layers, wasLive }: Candidate, tree: Tree, context: JobContext) {
  const { checks } = context.target;
  if (!checks?.isEnforced || wasLive || isPutBack(job, context)) return undefined;
  const faults = await context.watch({ step: 'check', waitingFor: 'its files to be parsed' }, () =>
    context.turn.patiently(findNewFaults(job, tree, checks, context)),
  );
  return faults.length > 0 ? `${notLive(job, layers)}: ${describeFaults(faults)}` : undefined;
}

async function findNewFaults(job: Job, tree: Tree, checks: Checks, context: JobContext) {
  const { target, signal } = context;
  const judge = judgeOf(target);
  if (judge === undefined) throw missingParser(checks);
  const base = job.live ?? earlierDefault(context);
  const baseManifest = base && target.store.catalog.manifest(base.manifest);
  if (base === undefined || baseManifest === undefined) {
    // With nothing to compare with, as in a first sync, it only warns. A missing parser should show at once, though.
    await unlessAborted(judge.start(), signal);
    return [];
  }
  const faults = await judge.findFaults(await changedCode(checks, baseManifest, tree), tree, job.isProtected, signal);
  if (faults.length === 0) return faults;

  // A file that was broken before it was moved or copied is not new.
  const baseTree = builtTree(target.store, base, baseManifest);
  const originals = await changedCode(checks, emptyFolder, baseTree, new Set(faults.map(({ id }) => id)));
  const old = await judge.findFaults(originals, baseTree, job.isProtected, signal);
  return faults.filter(({ id }) => !old.some((fault) => fault.id === id));
}

/** Its link was lost. To leave it without one would be worse than any broken file. */
function isPutBack({ name, live }: Job, { target }: JobContext): boolean {
  return live === undefined && (readHistory(target.store.dir, name)[0]?.action ?? 'removed') !== 'removed';
}

function earlierDefault({ target, cause }: JobContext) {
  const base = liveDefault(target);
  return base?.run === cause.id && base.previous === undefined ? undefined : base;
}
