import { rmSync } from 'node:fs';
import pLimit, { type LimitFunction } from 'p-limit';
import { Failure } from '../system/errors.js';
import type { Folder } from '../plan/manifest.js';
import { redact } from '../system/secrets.js';
import type { Access } from './access.js';
import { diagnose } from './diagnose.js';
import { runLfsFetch } from './lfs-fetch.js';
import { hasObject, objectPath } from './lfs-objects.js';
import type { Pointer } from './lfs-pointers.js';
import { readSettings } from './settings-file.js';

export interface LfsMirror {
  readonly access: Access;
  readonly gitDir: string;
  readonly timeout: number;
  readonly signal?: AbortSignal;
  readonly isUrgent?: boolean;
}

/** Branches share most of their objects, so a mirror's downloads take turns. A protected environment skips the line. */
const lines = new Map<string, LimitFunction>();

/** A server that hangs would hang again for each branch. An `Access` lasts for one run. */
const hung = new WeakMap<Access, { readonly named: string | undefined; readonly failure: Failure }>();

/** Fetches those of a tree's objects that the mirror lacks. Some may be left out: it gives git-lfs's word on why. */
export function downloadObjects(objects: readonly Pointer[], tree: Folder, mirror: LfsMirror): Promise<string> {
  const line = lines.get(mirror.gitDir) ?? pLimit(1);
  lines.set(mirror.gitDir, line);
  if (!mirror.isUrgent) return line(download, objects, tree, mirror);
  const urgent = download(objects, tree, mirror);
  // Those that come later wait for it, as they may need the same objects.
  const ended = urgent.catch(() => {});
  void line(() => ended);
  return urgent;
}

async function download(objects: readonly Pointer[], tree: Folder, mirror: LfsMirror): Promise<string> {
  const missing = objects.filter((object) => !hasObject(mirror.gitDir, object));
  if (missing.length === 0) return '';
  for (const object of missing) rmSync(objectPath(mirror.gitDir, object), { force: true });

  const settings = await readSettings(tree, '.lfsconfig', mirror.access.url);
  const named = settings.get('lfs.url') || settings.get('remote.origin.lfsurl');
  const earlier = hung.get(mirror.access);
  if (earlier !== undefined && earlier.named === named) throw earlier.failure;
  const result = await runLfsFetch(missing, {
    ...mirror,
    access: named ? mirror.access.onward(named) : mirror.access,
    isEndpoint: Boolean(named),
  });
  mirror.signal?.throwIfAborted();

  if (/'lfs' is not a git command/.test(result.stderr)) {
    throw new Failure('lfs_missing', `${mirror.access.url} has files in Git LFS. Install git-lfs on this machine.`);
  }
  const failure = result.ok ? undefined : diagnose(mirror.access.url, result);
  if (failure !== undefined && !['fetch_failed', 'repository_not_found'].includes(failure.code)) {
    const ofLfs = new Failure(failure.code, `Git LFS: ${failure.message}`);
    if (result.timedOut) hung.set(mirror.access, { named, failure: ofLfs });
    throw ofLfs;
  }
  const lines = result.stderr
    .split('\n')
    .filter((line) => line !== '' && !/^(fetch:|error: failed to fetch)/.test(line));
  return redact(lines.slice(0, 3).join('; ')) || `git-lfs ${result.ending}`;
}
