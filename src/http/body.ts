import type { IncomingMessage } from 'node:http';
import { Transform, finished } from 'node:stream';
import { messageOf } from '../system/errors.js';
import { HttpError } from './route.js';

const megabyte = 1024 * 1024;
export const bodyLimit = 25 * megabyte;

/** A signature can be checked only once the body is in, so anybody can make us hold one. This bounds their sum. */
const heldLimit = 4 * bodyLimit;
/** An ordinary push is smaller than this, and is never turned away. */
const small = 128 * 1024;
let held = 0;
let rawBody: Promise<{ default: typeof import('raw-body') }> | undefined;

/** The body's bytes as they were sent, which is what forges sign. */
export async function readBody(message: IncomingMessage, limit = bodyLimit): Promise<Buffer> {
  const { default: getRawBody } = await (rawBody ??= import('raw-body'));
  const length = message.headers['content-length'];
  const meter = Number(length) <= small ? undefined : metered(message);
  try {
    return await getRawBody(meter?.stream ?? message, { limit, length });
  } catch (error) {
    if (error instanceof HttpError) throw error;
    if (error instanceof Error && 'status' in error && error.status === 413) {
      throw new HttpError(413, 'body_too_large', `The body is larger than ${limit / megabyte} MB.`);
    }
    throw new HttpError(400, 'body_incomplete', `The body did not arrive whole (${messageOf(error)}).`);
  } finally {
    meter?.release();
  }
}

/** Counts a body against `heldLimit` until it is released. */
function metered(message: IncomingMessage): { readonly stream: Transform; release(): void } {
  let size = 0;
  const stream = new Transform({
    transform(chunk: Buffer, _, done) {
      size += chunk.length;
      held += chunk.length;
      if (size <= small || held <= heldLimit) return done(null, chunk);
      done(new HttpError(503, 'busy', 'Too many large bodies are arriving at once.', { 'Retry-After': '5' }));
    },
  });
  const unwatch = finished(message, (error) => error && stream.destroy(error));
  return {
    stream: message.pipe(stream),
    release() {
      unwatch();
      message.unpipe(stream);
      stream.destroy();
      held -= size;
    },
  };
}

export function parseJsonBody(body: Uint8Array | string): unknown {
  try {
    return JSON.parse(typeof body === 'string' ? body : new TextDecoder().decode(body));
  } catch {
    // The parser's own message quotes the body, which may hold a secret.
    throw new HttpError(400, 'invalid_json', 'The body is not valid JSON.');
  }
}
