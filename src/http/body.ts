import type { IncomingMessage } from 'node:http';
import { messageOf } from '../errors.js';
import { HttpError } from './route.js';

const megabyte = 1024 * 1024;
export const bodyLimit = 25 * megabyte;

/** The body's bytes as they were sent, which is what forges sign. */
export async function readBody(message: IncomingMessage, limit = bodyLimit): Promise<Buffer> {
  const { default: getRawBody } = await import('raw-body');
  try {
    return await getRawBody(message, { limit, length: message.headers['content-length'] });
  } catch (error) {
    if (error instanceof Error && 'status' in error && error.status === 413) {
      throw new HttpError(413, 'body_too_large', `The body is larger than ${limit / megabyte} MB.`);
    }
    throw new HttpError(400, 'body_incomplete', `The body did not arrive whole (${messageOf(error)}).`);
  }
}

export function parseJsonBody(body: Uint8Array | string): unknown {
  try {
    return JSON.parse(typeof body === 'string' ? body : new TextDecoder().decode(body));
  } catch {
    // The parser's own message quotes the body, which may hold a secret.
    throw new HttpError(400, 'invalid_json', 'The body is not valid JSON.');
  }
}
