import { createSecureContext } from 'node:tls';
import type { Config } from '../config/schema.js';
import type { Certificate } from '../http/server.js';
import { UsageError, messageOf } from '../system/errors.js';
import { readTypedFile } from '../system/text.js';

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
