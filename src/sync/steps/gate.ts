import { requireSignature } from '../../git/signature.js';
import { Failure } from '../../system/errors.js';
import { waitForCi } from '../ci/wait.js';
import type { JobContext } from '../context.js';
import { repositoryOf } from '../layers.js';
import { findRejection, refusersOf } from '../rejections.js';
import { sourceOf } from '../target.js';
import type { Candidate, Verdict } from '../values.js';
import { checkWay } from '../way.js';

/** Judges a candidate on all that needs no tree. A fault goes before a hold. A dry run gets this far too. */
export async function gate(candidate: Candidate, context: JobContext): Promise<Verdict> {
  await requireSound(candidate, context);
  return candidate.job.frozen ?? waitForCi(candidate, context);
}

async function requireSound(candidate: Candidate, context: JobContext): Promise<void> {
  const { job, layers, fingerprint, wasLive } = candidate;
  const { target, cause } = context;
  const { signed_by } = target.config;
  if (checkWay(context, job.name) === 'adopted' && cause.isDryRun) {
    const message = `${job.path} was not made by gitroots, and would be moved aside.`;
    context.warn({ code: 'adopted', message, environment: job.name });
  }
  if (wasLive) return;

  for (const refuser of cause.isManual ? [] : refusersOf(target)) {
    const rejection = findRejection(target, refuser, fingerprint);
    if (rejection !== undefined)
      throw new Failure(refuser, `${rejection}\nIt is not checked again until a push, or "gitroots sync".`);
  }

  if (signed_by === undefined || !job.isProtected) return;
  for (const layer of layers) {
    if (layer.kind !== 'source' || layer.commit === undefined) continue;
    // A tag or commit in the config is the operator's own choice, such as somebody else's formula.
    if (sourceOf(target, layer)?.config.ref !== undefined && !layer.ref?.startsWith('refs/heads/')) continue;
    const repository = repositoryOf(context, layer, layers);
    await repository.findCommit(layer.commit);
    await requireSignature(repository.gitDir, layer.commit, signed_by);
  }
}
