import { createHmac } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import { basicCredentials, matchesAny } from '../../http/auth.js';

/** Whether `signature` is the HMAC-SHA256 of `content` in hex, with or without `sha256=` in front. */
export function isSigned(signature: string | undefined, content: Buffer | string, secrets: readonly string[]): boolean {
  if (signature === undefined) return false;
  const expected = secrets.map((secret) => createHmac('sha256', secret).update(content).digest('hex'));
  return matchesAny(signature.toLowerCase().replace(/^sha256=/, ''), expected);
}

/** The user name is no secret, so any will do. */
export function hasPassword(headers: IncomingHttpHeaders, secrets: readonly string[]): boolean {
  return matchesAny(basicCredentials(headers)?.password, secrets);
}
