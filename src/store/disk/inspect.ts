import * as fs from 'node:fs';
import { crc32 } from 'node:zlib';
import { childPath } from '../../plan/paths.js';
import { decodeName, encodeName } from '../../system/names.js';
import { mtimeOf, sameMtime } from '../mtimes.js';

export interface InspectWork {
  readonly type: 'inspect';
  readonly root: string;
  /** Whether to read every file, and not only those whose mtime is off. */
  readonly readsAll: boolean;
  /** Path and description by turns, each ended by NUL: `d`, `l<target>` or `f<size> <mtime> <mode> <crc32>`. */
  readonly expected: string;
}

export interface Finding {
  readonly path: string;
  readonly kind: 'modified' | 'missing' | 'added';
  /** Whether there is anything that a repair would lose. */
  readonly worthKeeping: boolean;
}

/** How a tree differs from what it should be. A folder that is missing or added is one finding. */
export function inspect({ root, readsAll, expected }: InspectWork): Finding[] {
  const fields = expected.split('\0');
  const unseen = new Map<string, string>();
  for (let at = 0; at + 1 < fields.length; at += 2) unseen.set(fields[at] ?? '', fields[at + 1] ?? '');
  const findings: Finding[] = [];
  const entered = new Set<string>();

  const visit = (folder: string): void => {
    entered.add(folder);
    for (const name of fs.readdirSync(encodeName(`${root}/${folder}`), 'buffer')) {
      const path = childPath(folder, decodeName(name));
      const description = unseen.get(path);
      unseen.delete(path);
      if (description === undefined) {
        findings.push({ path, kind: 'added', worthKeeping: true });
        continue;
      }
      const full = encodeName(`${root}/${path}`);
      const stats = fs.lstatSync(full);
      const verdict = compare(full, stats, description, readsAll);
      if (verdict !== 'same') findings.push({ path, kind: 'modified', worthKeeping: verdict === 'edited' });
      if (description === 'd' && stats.isDirectory()) visit(path);
    }
  };
  visit('');
  for (const path of unseen.keys()) {
    if (entered.has(path.slice(0, Math.max(0, path.lastIndexOf('/')))))
      findings.push({ path, kind: 'missing', worthKeeping: false });
  }
  return findings;
}

function compare(
  path: fs.PathLike,
  stats: fs.Stats,
  description: string,
  readsAll: boolean,
): 'same' | 'touched' | 'edited' {
  if (description === 'd') {
    if (!stats.isDirectory()) return 'edited';
    return (stats.mode & 0o777) === 0o755 ? 'same' : 'touched';
  }
  if (description.startsWith('l')) {
    return stats.isSymbolicLink() && decodeName(fs.readlinkSync(path, 'buffer')) === description.slice(1)
      ? 'same'
      : 'edited';
  }
  const [size, mtime = 0, mode, crc] = description.slice(1).split(' ').map(Number);
  if (!stats.isFile() || stats.size !== size) return 'edited';
  const looksSame = sameMtime(mtimeOf(stats), mtime) && (stats.mode & 0o7777) === mode;
  if ((readsAll || !looksSame) && checksum(path) !== crc) return 'edited';
  return looksSame ? 'same' : 'touched';
}

const block = Buffer.allocUnsafe(64 * 1024);

/** `undefined` for a file that has been made unreadable. */
function checksum(path: fs.PathLike): number | undefined {
  let fd: number | undefined;
  try {
    fd = fs.openSync(path, 'r');
    let crc = 0;
    for (let size = fs.readSync(fd, block); size > 0; size = fs.readSync(fd, block))
      crc = crc32(block.subarray(0, size), crc);
    return crc;
  } catch {
    return undefined;
  } finally {
    if (fd !== undefined) fs.closeSync(fd);
  }
}
