import { join } from 'node:path';
import { digest } from '../system/digest.js';
import { makeFolder, readJson, writeAtomically } from '../system/files.js';
import type { Target } from './target.js';

// A commit that `validate` has refused is not checked again by each resync.

type Rejections = readonly (readonly [key: string, message: string])[];

const mostRejections = 200;

export function findRejection(target: Target, fingerprint: string): string | undefined {
  return read(target).get(keyOf(target, fingerprint));
}

/** Under the lock. With no message, it forgets the rejection. */
export function saveRejection(target: Target, fingerprint: string, message: string | undefined): void {
  const [rejections, key] = [read(target), keyOf(target, fingerprint)];
  rejections.delete(key);
  if (message !== undefined) rejections.set(key, message);
  makeFolder(target.store.stateFolder, { mode: 0o700 });
  writeAtomically(fileOf(target), JSON.stringify([...rejections].slice(-mostRejections)));
}

function keyOf({ config }: Target, fingerprint: string): string {
  return digest([fingerprint, config.validate]);
}

function fileOf({ store }: Target): string {
  return join(store.stateFolder, 'rejected.json');
}

function read(target: Target): Map<string, string> {
  return new Map(readJson<Rejections>(fileOf(target)));
}
