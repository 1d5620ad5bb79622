import * as fs from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { errorCode } from '../system/errors.js';
import { makeFolder } from '../system/files.js';
import { encodeName } from '../system/names.js';
import { storePath } from './layout.js';
import type { Store } from './store.js';

/** `adopted` stays until a person removes it; `edited` is cleared in time. */
export type Shelf = 'adopted' | 'edited';

/** Moves something that is not ours, whole, to `.gitroots/<shelf>/<run>/<name>`. */
export function moveAside(store: Store, shelf: Shelf, run: string, name: string, path: string): string {
  const kept = place(store, shelf, run, name);
  try {
    fs.renameSync(path, kept);
  } catch (error) {
    if (errorCode(error) !== 'EACCES') throw error;
    // Only who may write in a folder can give it another parent. So root's is renamed where it is, and linked to.
    const beside = join(store.dir, `.${shelf}-${run}-${name.slice(0, 150)}`);
    fs.symlinkSync(relative(dirname(kept), beside), kept);
    fs.renameSync(path, beside);
  }
  return kept;
}

/** Copies a hand edit to `.gitroots/edited/<run>/<name>`. */
export function copyAside(store: Store, run: string, name: string, path: string): string {
  const kept = place(store, 'edited', run, name);
  copy(Buffer.from(encodeName(path)), Buffer.from(encodeName(kept)));
  return kept;
}

function place(store: Store, shelf: Shelf, run: string, name: string): string {
  // What people leave may have been private where it was.
  makeFolder(storePath(store.dir, shelf), { owner: store.owner, mode: 0o700 });
  const path = join(storePath(store.dir, shelf, run), name);
  fs.mkdirSync(encodeName(dirname(path)), { recursive: true });
  return path;
}

function copy(from: Buffer, to: Buffer): void {
  const stats = fs.lstatSync(from);
  if (fs.lstatSync(to, { throwIfNoEntry: false })) fs.rmSync(to, { recursive: true });
  if (stats.isSymbolicLink()) fs.symlinkSync(fs.readlinkSync(from, 'buffer'), to);
  else if (stats.isFile()) fs.copyFileSync(from, to, fs.constants.COPYFILE_FICLONE);
  else if (stats.isDirectory()) {
    fs.mkdirSync(to);
    const below = (folder: Buffer, name: Buffer): Buffer => Buffer.concat([folder, Buffer.from('/'), name]);
    for (const name of fs.readdirSync(from, 'buffer')) copy(below(from, name), below(to, name));
  }
}
