import * as fs from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { errorCode } from './errors.js';

export interface Owner {
  readonly uid: number;
  readonly gid: number;
}

export interface WriteOptions {
  readonly mode?: number;
  readonly owner?: Owner;
  /** Whether it has to survive a power cut. */
  readonly durable?: boolean;
}

/** The result of `read`, or `undefined` if what it reads does not exist. */
export function ifExists<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (errorCode(error) === 'ENOENT' || errorCode(error) === 'ENOTDIR') return undefined;
    throw error;
  }
}

export function readText(path: string): string | undefined {
  return ifExists(() => fs.readFileSync(path, 'utf8'));
}

export function listFolder(path: string): string[] {
  return ifExists(() => fs.readdirSync(path)) ?? [];
}

/** Reads a file that gitroots wrote. One that is missing or torn gives `undefined`. */
export function readJson<T>(path: string): T | undefined {
  return parseJson<T>(readText(path) ?? '');
}

export function parseJson<T>(text: string): T | undefined {
  try {
    return (JSON.parse(text) as T | null) ?? undefined;
  } catch {
    return undefined;
  }
}

/** Readers see the old content or the new, never a part. */
export function writeAtomically(path: string, content: string | Uint8Array, options: WriteOptions = {}): void {
  // The leading dot and the ending keep it out of Salt's `master.d/*.conf`.
  const temporary = join(dirname(path), `.${basename(path).slice(0, 200)}.${process.pid}.tmp`);
  try {
    fs.rmSync(temporary, { force: true });
    writeNew(temporary, content, options);
    fs.renameSync(temporary, path);
  } catch (error) {
    fs.rmSync(temporary, { force: true });
    throw error;
  }
  if (options.durable) flushPath(dirname(path));
}

/** Writes a file that does not exist yet, with its mode whatever the umask. */
export function writeNew(path: string, content: string | Uint8Array, options: WriteOptions = {}): void {
  const mode = options.mode ?? 0o644;
  const fd = fs.openSync(path, 'wx', mode);
  try {
    fs.fchmodSync(fd, mode);
    if (options.owner) fs.fchownSync(fd, options.owner.uid, options.owner.gid);
    fs.writeFileSync(fd, content);
    if (options.durable) fs.fsyncSync(fd);
  } finally {
    fs.closeSync(fd);
  }
}

export function flushPath(path: string): void {
  const fd = fs.openSync(path, 'r');
  try {
    fs.fsyncSync(fd);
  } finally {
    fs.closeSync(fd);
  }
}

/** Makes a folder and its missing parents, whatever the umask. One that exists is left as it is. */
export function makeFolder(path: string, options: WriteOptions = {}): void {
  if (fs.existsSync(path)) return;
  makeFolder(dirname(path));
  const mode = options.mode ?? 0o755;
  fs.mkdirSync(path, { mode, recursive: true });
  fs.chmodSync(path, mode);
  if (options.owner) fs.chownSync(path, options.owner.uid, options.owner.gid);
}

export function removeTree(path: string): Promise<void> {
  return fs.promises.rm(path, { recursive: true, force: true });
}
