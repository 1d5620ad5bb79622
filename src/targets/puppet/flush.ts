import type { FlushConfig } from '../../config/sections/puppet.js';
import { Failure, messageOf } from '../../system/errors.js';
import { basicAuthorization, send } from '../../system/http-client.js';

const route = '/puppet-admin-api/v1/environment-cache';
/** Each request takes puppetserver a few tenths of a second; past this many, one for everything is quicker. */
const mostSingleFlushes = 10;

/** Empties one puppetserver's cache of these environments. */
export async function flushServer(url: string, environments: readonly string[], config: FlushConfig): Promise<void> {
  const all = environments.length === 0 || environments.length > mostSingleFlushes;
  const options = { method: 'DELETE', tls: config, timeout: config.timeout, connectTimeout: 0 } as const;
  try {
    for (const environment of all ? [undefined] : environments) {
      const address = new URL(`${url.replace(/\/+$/, '').replace(route, '')}${route}`);
      if (environment !== undefined) address.searchParams.set('environment', environment);
      const headers = { authorization: basicAuthorization(address) };
      const status = await send(address, { ...options, headers }, ({ statusCode }) => statusCode);
      if (status === 403)
        throw new Error(`it answered 403. Allow the certificate's name to DELETE ${route} in its auth.conf`);
      if (status < 200 || status > 299) throw new Error(`it answered ${status}`);
    }
  } catch (error) {
    throw new Failure('flush_failed', `Cannot flush ${url}: ${messageOf(error)}.`, { cause: error });
  }
}
