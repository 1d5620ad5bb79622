import { createHash } from 'node:crypto';
import { createReadStream, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { Failure } from '../system/errors.js';
import { ifExists } from '../system/files.js';
import type { Pointer } from './lfs-pointers.js';

/** Where git-lfs keeps an object in a bare repository. */
export function objectPath(gitDir: string, { oid }: Pointer): string {
  return join(gitDir, 'lfs', 'objects', oid.slice(0, 2), oid.slice(2, 4), oid);
}

/** git-lfs stores no empty object. */
export function hasObject(gitDir: string, object: Pointer): boolean {
  return object.size === 0 || ifExists(() => statSync(objectPath(gitDir, object)))?.size === object.size;
}

/** Streams an object, and fails at its end unless the checksum is right. */
export async function* readObject(gitDir: string, object: Pointer & { path: string }): AsyncIterable<Uint8Array> {
  const hash = createHash('sha256');
  const file = objectPath(gitDir, object);
  const chunks: AsyncIterable<Buffer> | Buffer[] = object.size === 0 ? [] : createReadStream(file);
  for await (const chunk of chunks) {
    hash.update(chunk);
    yield chunk;
  }
  if (hash.digest('hex') === object.oid) return;
  if (object.size > 0) rmSync(file, { force: true });
  throw new Failure(
    'lfs_object_damaged',
    `The LFS object for ${object.path} does not match its checksum. It was dropped; the next run downloads it again.`,
  );
}
