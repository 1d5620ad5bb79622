import { createSecureContext } from 'node:tls';
import type { Config } from '../config/schema.js';
import { readSecret } from '../config/secret.js';
import type { Certificate } from '../http/server.js';
import { UsageError, messageOf } from '../system/errors.js';
import { readTypedFile } from '../system/text.js';

export function readTokens({ api }: Config): string[] {
  const tokens = [
    ...api.token.map((token) => readSecret('api.token', token.trim(), undefined)),
    ...api.token_file.map((file) => readSecret('api.token_file', undefined, file)),
  ].filter((token) => token !== undefined);
  if (tokens.some((token) => token === '' || /\p{Cc}/u.test(token))) {
    throw new UsageError('secret_invalid', 'api: a token must be one line of text. For several, list several files.');
  }
  return tokens;
}

export function readCertificate({ tls }: Config): Certificate | undefined {
  if (!tls) return undefined;
  try {
    const certificate = { cert: readTypedFile(tls.cert), key: readTypedFile(tls.key) };
    createSecureContext(certificate);
    return certificate;
  } catch (error) {
    const files = `${tls.cert} and ${tls.key}`;
    throw new UsageError('tls_invalid', `tls: ${files} must be a PEM certificate and its key (${messageOf(error)}).`);
  }
}
