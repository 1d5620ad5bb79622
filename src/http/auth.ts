import { hash, timingSafeEqual } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import { HttpError, type Caller } from './route.js';

export interface Token {
  readonly secret: string;
  readonly caller: Caller;
}

/**
 * Whether the status page's own script has sent a request. A form cannot set a header, and another site's script may do
 * so only after a CORS preflight, which the daemon never grants. Should a proxy grant it, Sec-Fetch-Site still tells.
 */
export function isFromPage(headers: IncomingHttpHeaders): boolean {
  return headers['x-gitroots-page'] !== undefined && (headers['sec-fetch-site'] ?? 'same-origin') === 'same-origin';
}

/**
 * A browser repeats a Basic password by itself, also in a request that another site has it make. So `takesBasic` holds
 * only for routes that change nothing, and for the status page's own requests.
 */
export function identify(
  headers: IncomingHttpHeaders,
  tokens: readonly Token[],
  takesBasic: boolean,
): Caller | undefined {
  const given = bearerToken(headers) ?? (takesBasic ? basicCredentials(headers)?.password : undefined);
  const [found] = tokens.filter(({ secret }) => matchesAny(given, [secret]));
  return found?.caller;
}

/** The refusal of a request that bears none of `tokens`. With `prompts`, a browser asks its user for one. */
export function unidentified(tokens: readonly Token[], prompts: boolean): HttpError {
  const key = 'api.token, api.token_file or api.tokens';
  if (tokens.length === 0) return notConfigured(key);
  if (!prompts) return noBearer(key);
  return new HttpError(401, 'unauthorized', `Send the token that ${key} sets, as a Bearer or as a Basic password.`, {
    'WWW-Authenticate': 'Basic realm="gitroots", charset="UTF-8"',
  });
}

/** Refuses a request that does not bear one of `tokens`. `key` is the config key that sets them. */
export function requireBearer(headers: IncomingHttpHeaders, tokens: readonly string[], key: string): void {
  if (tokens.length === 0) throw notConfigured(key);
  if (!matchesAny(bearerToken(headers), tokens)) throw noBearer(key);
}

function noBearer(key: string): HttpError {
  return new HttpError(401, 'unauthorized', `Send "Authorization: Bearer" with the token that ${key} sets.`, {
    'WWW-Authenticate': 'Bearer realm="gitroots"',
  });
}

export function notConfigured(key: string): HttpError {
  return new HttpError(403, 'not_configured', `This route is off until the config sets ${key}.`);
}

/** The time it takes tells nothing of the secrets' content or length, nor which one matched. */
export function matchesAny(given: string | Uint8Array | undefined, secrets: readonly (string | Uint8Array)[]): boolean {
  if (given === undefined) return false;
  const digest = (value: string | Uint8Array): Buffer => hash('sha256', value, 'buffer');
  const offered = digest(given);
  return secrets.map((secret) => timingSafeEqual(offered, digest(secret))).includes(true);
}

/** As bytes: Node reads headers as Latin-1, and a token may be UTF-8. */
export function bearerToken(headers: IncomingHttpHeaders): Buffer | undefined {
  const token = /^Bearer +(.+)$/is.exec(headers.authorization ?? '')?.[1];
  return token === undefined ? undefined : Buffer.from(token, 'latin1');
}

export function basicCredentials(headers: IncomingHttpHeaders): { user: string; password: string } | undefined {
  const encoded = /^Basic +(\S+)$/i.exec(headers.authorization ?? '')?.[1] ?? '';
  const [user = '', ...password] = Buffer.from(encoded, 'base64').toString().split(':');
  return password.length === 0 ? undefined : { user, password: password.join(':') };
}
