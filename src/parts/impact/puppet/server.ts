import { text } from 'node:stream/consumers';
import type { PuppetTarget } from '../../../config/sections/puppet.js';
import { Failure, messageOf } from '../../../system/errors.js';
import { basicAuthorization, send } from '../../../system/http-client.js';
import { serverFinder } from '../../../targets/puppet/notify.js';

export const catalogRoute = '/puppet/v4/catalog';

/** Posts to the one route that compiles and saves nothing. It throws if puppetserver cannot be asked, or refuses. */
export async function askServer({ flush, command_timeout }: PuppetTarget, body: object, signal?: AbortSignal) {
  if (flush === undefined)
    throw new Failure(
      'impact_unavailable',
      'Set the target\'s "flush": impact asks puppetserver with its url and cert.',
    );
  const [url = ''] = await serverFinder(flush)();
  const address = new URL(catalogRoute, url);
  const json = 'application/json';
  const headers = { 'content-type': json, accept: json, authorization: basicAuthorization(new URL(url)) };
  const options = {
    method: 'POST',
    headers,
    body: JSON.stringify(body),
    tls: flush,
    timeout: command_timeout,
    signal,
  } as const;
  const answer = await send(address, options, async (reply) => ({
    status: reply.statusCode,
    text: await text(reply.body),
  })).catch((error: unknown) => {
    throw new Failure('impact_unavailable', `Cannot ask ${address.origin} for a catalog: ${messageOf(error)}.`);
  });
  if (answer.status !== 403) return answer;
  const advice = `Allow the name of the flush certificate to POST ${catalogRoute} in its auth.conf (docs/impact.md).`;
  throw new Failure('impact_unavailable', `${address.origin} answered 403. ${advice}`);
}
