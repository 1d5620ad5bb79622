import { buffer } from 'node:stream/consumers';
import type { File } from './manifest.js';

/** All the bytes of a file that is known to be small. */
export async function readWhole(file: File): Promise<Buffer> {
  if (file.origin === undefined) throw new Error(`The content ${file.id} has no origin.`);
  const content = await file.origin.read(file.id);
  return content instanceof Uint8Array ? Buffer.from(content) : buffer(content);
}
