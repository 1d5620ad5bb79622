import { setTimeout } from 'node:timers/promises';
import { Failure, messageOf } from './errors.js';
import { send, type Reply } from './http-client.js';
import { restAskedBy } from './rate-limit.js';

export interface Post {
  readonly url: string;
  readonly method?: 'PUT' | 'PATCH';
  readonly headers?: Readonly<Record<string, string>>;
  readonly body: object;
  readonly ca: string | undefined;
}

const attemptSeconds = 10;
const pausesMs = [500, 2000, 8000];
/** GitLab answers 409 while another status of the commit is being written. */
const passing = new Set([408, 409, 429, 500, 502, 503, 504]);

const advice: Readonly<Record<number, string>> = {
  401: 'the token is wrong or has expired',
  403: 'the token or URL lacks the right to do this',
  404: 'the URL is wrong, or the token cannot see the repository',
};

interface Miss {
  readonly reason: string;
  readonly mayPass: boolean;
  /** How long the server has asked us to wait. */
  readonly restMs?: number | undefined;
}

/**
 * Sends JSON, and tries again after what may pass. It waits out a rate limit, and so does the outbox behind it. Its errors
 * quote neither the URL nor the answer: both may be secret.
 */
export async function post(message: Post, signal: AbortSignal): Promise<void> {
  for (let attempt = 0; ; attempt++) {
    const miss = await postOnce(message, signal);
    if (miss === undefined) return;
    const pause = miss.mayPass ? pausesMs[attempt] : undefined;
    const mayGoOn = pause && (await setTimeout(miss.restMs ?? pause, true, { signal }).catch(() => false));
    if (!mayGoOn) throw new Failure('report_failed', miss.reason);
  }
}

function postOnce({ url, method, headers, body, ca }: Post, signal: AbortSignal): Promise<Miss | undefined> {
  const options = {
    method: method ?? 'POST',
    headers: { 'content-type': 'application/json', ...headers },
    body: JSON.stringify(body),
    tls: { ca },
    proxy: {},
    timeout: attemptSeconds,
    signal,
  } as const;
  return send(url, options, judge).catch((error: unknown) => ({
    reason: signal.aborted ? 'it had not answered when gitroots stopped' : messageOf(error),
    mayPass: true,
  }));
}

async function judge(reply: Reply): Promise<Miss | undefined> {
  const { statusCode: status } = reply;
  if (status >= 200 && status < 300) return undefined;
  const restMs = await restAskedBy(reply);
  const why = restMs ? `its rate limit is reached, for another ${Math.ceil(restMs / 1000)} s` : advice[status];
  const reason = `it answered HTTP ${status}${why ? ` (${why})` : ''}`;
  return { reason, mayPass: restMs !== undefined || passing.has(status), restMs };
}
