import { sameContent } from '../../plan/layer.js';
import type { Folder } from '../../plan/manifest.js';
import { readHistory, readRecord, type Generation, type Staged } from '../../store/index.js';
import { toProblem } from '../../system/errors.js';
import { newId } from '../../system/ids.js';
import { waitingForLock, type JobContext } from '../context.js';
import { actorOf } from '../hints.js';
import { waitingForRemotes, withHealing } from '../layers.js';
import { buildManifest } from '../manifest.js';
import { findMoves } from '../moves.js';
import type { Candidate } from '../values.js';

/** Builds a whole generation beside the live one. */
export async function stage(candidate: Candidate, context: JobContext): Promise<Staged> {
  const { job, earlier, fingerprint } = candidate;
  const { builds, turn, signal } = context;
  const { dir, catalog } = context.target.store;
  // Taking the locks costs as much as reading a push's trees, so both go on at once.
  const opened = context.watch(waitingForLock(context), () => builds.open());
  opened.catch(() => {});

  const record = earlier && readRecord(dir, earlier.generation);
  // A generation that is still kept needs neither mirror nor remote.
  let kept = record?.fingerprint === fingerprint ? catalog.manifest(record.manifest) : undefined;
  let liveManifest = job.live && catalog.manifest(job.live.manifest);
  const build = async (): Promise<Staged> => {
    try {
      const { manifest, about } =
        kept && record
          ? { manifest: kept, about: record }
          : await turn.patiently(buildManifest(candidate, liveManifest, context));
      const moved = await findMoves(context, job.live?.layers ?? [], candidate.layers);
      await opened;
      signal.throwIfAborted();
      const generation = { ...describe(candidate, manifest, about, context), moved };
      return await builds.stage(generation, manifest);
    } catch (error) {
      signal.throwIfAborted();
      if (toProblem(error).code !== 'content_missing' || !(kept ?? liveManifest)) throw error;
      if (kept) kept = undefined;
      else liveManifest = undefined;
      return build();
    }
  };
  return context.watch(waitingForRemotes(context, 'stage', 'its tree to be built'), () => withHealing(context, build));
}

type About = Pick<Generation, 'commit' | 'subject' | 'author' | 'committed_at'>;

function describe(candidate: Candidate, manifest: Folder, about: About, context: JobContext): Generation {
  const { job, layers, pool, fingerprint } = candidate;
  const { commit, subject, author, committed_at } = about;
  const { id, task, triggers, hints, actor } = context.cause;
  const push = hints.find(({ refs }) => refs?.some((ref) => layers.some((layer) => layer.ref === ref)));
  return {
    id: newId(),
    environment: job.name,
    branch: job.branch,
    isDefault: job.isDefault,
    commit,
    subject,
    author,
    committed_at,
    layers,
    fingerprint,
    manifest: manifest.id,
    pool,
    created_at: new Date().toISOString(),
    trigger: job.reason === 'repair' ? 'drift' : task === 'rollback' ? task : (push?.trigger ?? triggers[0] ?? 'cli'),
    actor: { repair: undefined, pin: job.pin?.pinned_by, branch: actor ?? actorOf(hints, layers) }[job.reason],
    run: id,
    previous: previousOf(candidate, context),
  };
}

/** Rolling back twice goes two steps back, and a rebuild of the same layers is no step. */
function previousOf({ job: { name, live }, layers, earlier }: Candidate, { target }: JobContext): string | undefined {
  if (earlier) return earlier.previous;
  const last = live ? { ...live, generation: live.id } : readHistory(target.store.dir, name)[0];
  return last && sameContent(last.layers, layers) ? last.previous : last?.generation;
}
