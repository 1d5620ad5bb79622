import type { Config } from '../config/schema.js';
import type { Credential } from '../config/sections/credentials.js';
import { covers, parseAddress, pathSegments, type Address } from '../plan/address.js';

export interface Match extends Credential {
  readonly prefix: Address;
}

/** The `credentials` entries that cover a remote, longest prefix first; equals keep their order. */
export function credentialsFor(config: Pick<Config, 'credentials'>, address: Address): Match[] {
  return config.credentials
    .flatMap((credential) => {
      const prefix = parseAddress(credential.url);
      return prefix !== undefined && covers(prefix, address) ? [{ ...credential, prefix }] : [];
    })
    .sort((a, b) => length(b.prefix) - length(a.prefix));
}

/** The best match that has a setting. */
export function having(matches: readonly Match[], key: keyof Credential): Match | undefined {
  return matches.find((match) => match[key] !== undefined);
}

function length(prefix: Address): number {
  return prefix.host === '' ? -1 : pathSegments(prefix).length;
}
