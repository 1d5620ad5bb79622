import * as fs from 'node:fs';
import { errorCode } from '../../system/errors.js';
import type { Owner } from '../../system/files.js';
import { encodeName } from '../../system/names.js';
import { timeToCopy } from '../mtimes.js';
import { inspect, type Finding, type InspectWork } from './inspect.js';

/** Disk work as plain data, so that it can run on any thread. */
export type DiskWork = BuildWork | InspectWork | { readonly type: 'remove'; readonly root: string };

export interface BuildWork {
  readonly type: 'build';
  readonly root: string;
  /** Where the entries are that files are made from. */
  readonly pool: string;
  readonly copies: boolean;
  readonly owner: Owner | undefined;
  /** The `step`s, joined: one string crosses to a thread far quicker than thousands of objects. */
  readonly steps: string;
}

export type StepKind = 'folder' | 'file' | 'link' | 'remove';

/** `detail` is a file's entry or a link's target. */
export function step(kind: StepKind, path: string, detail = ''): string {
  return `${kind}\0${path}\0${detail}\0`;
}

export function doWork(work: DiskWork): Finding[] {
  if (work.type === 'inspect') return inspect(work);
  if (work.type === 'build') build(work);
  else fs.rmSync(work.root, { recursive: true, force: true });
  return [];
}

/** Where these stop a hard link, a copy does as well. */
const cannotLink = new Set(['EMLINK', 'EXDEV', 'EPERM', 'ENOTSUP', 'ENOSYS']);

function build({ root, pool, copies, owner, steps }: BuildWork): void {
  const fields = steps.split('\0');
  let umaskInterferes: boolean | undefined;
  for (let at = 0; at + 2 < fields.length; at += 3) {
    const path = encodeName(`${root}/${fields[at + 1]}`);
    const detail = fields[at + 2] ?? '';
    switch (fields[at]) {
      case 'remove':
        fs.rmSync(path, { recursive: true });
        continue;
      case 'folder':
        fs.mkdirSync(path, 0o755);
        umaskInterferes ??= (fs.statSync(path).mode & 0o777) !== 0o755;
        if (umaskInterferes) fs.chmodSync(path, 0o755);
        break;
      case 'link':
        fs.symlinkSync(encodeName(detail), path);
        break;
      default:
        if (!copies && link(`${pool}/${detail}`, path)) continue;
        copy(`${pool}/${detail}`, path);
    }
    if (owner) fs.lchownSync(path, owner.uid, owner.gid);
  }
}

function link(entry: string, path: fs.PathLike): boolean {
  try {
    fs.linkSync(entry, path);
    return true;
  } catch (error) {
    if (cannotLink.has(errorCode(error) ?? '')) return false;
    throw error;
  }
}

function copy(entry: string, path: fs.PathLike): void {
  fs.copyFileSync(entry, path, fs.constants.COPYFILE_EXCL | fs.constants.COPYFILE_FICLONE);
  const time = timeToCopy(entry);
  fs.utimesSync(path, time, time);
}
