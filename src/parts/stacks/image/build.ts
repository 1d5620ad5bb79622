import { existsSync, mkdtempSync, renameSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { runOrFail } from '../../../system/command.js';
import { flushPath, listFolder, makeFolder, writeAtomically } from '../../../system/files.js';
import { withLock } from '../../../system/lock.js';
import { copyUnmounted, refuseMounts, removeUnmounted } from '../trees.js';
import { checkBuild, workshopOf } from './check.js';
import { applyInside } from './enter.js';
import { entryInside } from './inside.js';
import { recordFile, type BuildImage } from './job.js';

/** The agent works on a copy, which takes the image's place only once all has gone well. */
export const buildImage: BuildImage = async (job, execution) => {
  const { signal } = execution;
  const { root, base } = await checkBuild(job);
  const workshop = workshopOf(root);
  makeFolder(workshop, { mode: 0o700 });
  await withImage(root, signal, async () => {
    await sweep(workshop);
    try {
      // A new name each time: what a killed build started may still be dying.
      const next = mkdtempSync(join(workshop, 'next-'));
      if (base === undefined) await copyUnmounted(root, next, signal);
      else await withImage(base, signal, () => copyUnmounted(base, next, signal));
      await applyInside(next, job, execution);

      const record = entryInside(next, recordFile);
      makeFolder(dirname(record));
      writeAtomically(record, `${JSON.stringify({ ...job.record, built_at: new Date().toISOString() }, null, 2)}\n`);
      await runOrFail('image_failed', ['sync', '--file-system', next], execution);
      signal.throwIfAborted();
      replace(root, next);
    } finally {
      restore(root);
      // Not worth the build: the next one sweeps first, and fails if this still cannot be done.
      await sweep(workshop).catch((error: unknown) => execution.onLine(`Could not clean up: ${String(error)}`));
    }
  });
};

/** Keeps an image that gitroots builds from being replaced meanwhile. */
function withImage(root: string, signal: AbortSignal, work: () => Promise<void>): Promise<void> {
  if (!existsSync(workshopOf(root))) return work();
  const locked = (): Promise<void> => {
    restore(root);
    return work();
  };
  return withLock(join(workshopOf(root), 'lock'), locked, signal);
}

function replace(root: string, next: string): void {
  if (existsSync(root)) {
    refuseMounts(root, 'at or below');
    renameSync(root, join(workshopOf(root), 'previous'));
  }
  renameSync(next, root);
  flushPath(dirname(root));
}

/** Undoes half a `replace`. */
function restore(root: string): void {
  const previous = join(workshopOf(root), 'previous');
  if (!existsSync(root) && existsSync(previous)) renameSync(previous, root);
}

async function sweep(workshop: string): Promise<void> {
  for (const name of listFolder(workshop)) {
    if (name === 'previous' || name.startsWith('next-')) await removeUnmounted(join(workshop, name));
  }
}
