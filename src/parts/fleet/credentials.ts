import { createSecureContext } from 'node:tls';
import { credsAuthenticator, nkeyAuthenticator, type ConnectionOptions } from '@nats-io/transport-node';
import { readSecret } from '../../config/secret.js';
import type { FleetConfig } from '../../config/sections/fleet.js';
import { UsageError, messageOf } from '../../system/errors.js';

export type Credentials = Pick<ConnectionOptions, 'token' | 'user' | 'pass' | 'authenticator' | 'tls'>;

/** Throws a `UsageError` for a file that cannot be used. Read for each connection, so new secrets need no reload. */
export function readCredentials(fleet: FleetConfig): Credentials {
  const creds = readSecret('fleet.creds_file', undefined, fleet.creds_file);
  return {
    token: readSecret('fleet.token_file', fleet.token, fleet.token_file),
    user: fleet.user,
    pass: readSecret('fleet.password_file', fleet.password, fleet.password_file),
    authenticator: creds === undefined ? undefined : authenticatorOf(creds),
    tls: fleet.tls && readTls(fleet.tls),
  };
}

function authenticatorOf(creds: string): Credentials['authenticator'] {
  const bytes = Buffer.from(`${creds}\n`);
  const authenticator = creds.includes('---') ? credsAuthenticator(bytes) : nkeyAuthenticator(Buffer.from(creds));
  try {
    authenticator('nonce');
  } catch {
    throw new UsageError(
      'fleet_credentials_invalid',
      'fleet.creds_file holds neither NATS credentials nor an NKey seed.',
    );
  }
  return authenticator;
}

function readTls(files: NonNullable<FleetConfig['tls']>): Credentials['tls'] {
  const read = (key: keyof typeof files): string | undefined => readSecret(`fleet.tls.${key}`, undefined, files[key]);
  const tls = { ca: read('ca'), cert: read('cert'), key: read('key') };
  try {
    createSecureContext(tls);
  } catch (error) {
    throw new UsageError('fleet_credentials_invalid', `fleet.tls: cannot use cert and key (${messageOf(error)}).`);
  }
  return tls;
}
