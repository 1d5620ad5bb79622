import { Failure } from '../../../system/errors.js';

export async function* limited(source: AsyncIterable<Buffer>, most: number, fault: () => Error): AsyncIterable<Buffer> {
  let size = 0;
  for await (const chunk of source) {
    size += chunk.length;
    if (size > most) throw fault();
    yield chunk;
  }
}

export function tooLarge(megabytes: number): Failure {
  return new Failure(
    'forge_too_large',
    `It holds more than ${megabytes} MB. Raise forge.max_size_mb if that is right.`,
  );
}
