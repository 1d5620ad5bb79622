import * as fs from 'node:fs';
import { promisify } from 'node:util';
import { runCommand } from '../system/command.js';
import { ifExists } from '../system/files.js';
import { encodeName } from '../system/names.js';

const fsync = promisify(fs.fsync);

/** Beyond this many, one flush of the whole file system is quicker than one for each path. */
const fewPaths = 64;

/** Resolves once these files and folders, all on the file system of `dir`, would survive a power cut. */
export async function flush(dir: string, paths: readonly string[]): Promise<void> {
  if (paths.length > fewPaths && (await runCommand(['sync', '--file-system', dir], { timeout: 3600 })).ok) return;
  for (let at = 0; at < paths.length; at += fewPaths) {
    // Started together, they share one commit of the file system's journal.
    await Promise.all(paths.slice(at, at + fewPaths).map(flushOne));
  }
}

async function flushOne(path: string): Promise<void> {
  // An entry may have been collected since it was written.
  const fd = ifExists(() => fs.openSync(encodeName(path), 'r'));
  if (fd === undefined) return;
  try {
    await fsync(fd);
  } finally {
    fs.closeSync(fd);
  }
}
