import { readFileSync } from 'node:fs';
import { request as httpRequest } from 'node:http';
import { request as httpsRequest, type RequestOptions } from 'node:https';
import type { FlushConfig } from '../../config/sections/puppet.js';
import { Failure, messageOf } from '../../system/errors.js';

const route = '/puppet-admin-api/v1/environment-cache';
/** Each request takes puppetserver a few tenths of a second; past this many, one for everything is quicker. */
const mostSingleFlushes = 10;

/** Empties one puppetserver's cache of these environments. */
export async function flushServer(url: string, environments: readonly string[], config: FlushConfig): Promise<void> {
  const all = environments.length === 0 || environments.length > mostSingleFlushes;
  try {
    // Read on each use, as certificates are renewed while the daemon runs.
    const [cert, key, ca] = [config.cert, config.key, config.ca].map((file) => file && readFileSync(file));
    for (const environment of all ? [undefined] : environments) {
      const address = new URL(`${url.replace(/\/+$/, '').replace(route, '')}${route}`);
      if (environment !== undefined) address.searchParams.set('environment', environment);
      const status = await sendDelete(address, { cert, key, ca }, config.timeout);
      if (status === 403)
        throw new Error(`it answered 403. Allow the certificate's name to DELETE ${route} in its auth.conf`);
      if (status < 200 || status > 299) throw new Error(`it answered ${status}`);
    }
  } catch (error) {
    throw new Failure('flush_failed', `Cannot flush ${url}: ${messageOf(error)}.`, { cause: error });
  }
}

function sendDelete(url: URL, tls: RequestOptions, timeout: number): Promise<number> {
  const signal = AbortSignal.timeout(Math.ceil(timeout * 1000));
  const send = url.protocol === 'https:' ? httpsRequest : httpRequest;
  return new Promise((resolve, reject) => {
    send(url, { ...tls, method: 'DELETE', agent: false, signal }, (response) => {
      resolve(response.statusCode ?? 0);
      response.destroy();
    })
      .on('error', (error) => reject(signal.aborted ? new Error(`it did not answer within ${timeout} s`) : error))
      .end();
  });
}
