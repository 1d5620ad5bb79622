import { setTimeout } from 'node:timers/promises';
import { Failure, messageOf } from '../../system/errors.js';
import { send } from '../../system/http-client.js';

export interface Post {
  readonly url: string;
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

/** Sends JSON, and tries again after what may pass. Its errors quote neither the URL nor the answer: both may be secret. */
export async function post(message: Post, signal: AbortSignal): Promise<void> {
  for (let attempt = 0; ; attempt++) {
    const outcome = await postOnce(message, signal);
    if (typeof outcome === 'number' && outcome >= 200 && outcome < 300) return;
    const pause = pausesMs[attempt];
    if (typeof outcome === 'number' && (pause === undefined || !passing.has(outcome))) {
      throw new Failure(
        'report_failed',
        `it answered HTTP ${outcome}${outcome in advice ? ` (${advice[outcome]})` : ''}`,
      );
    }
    const mayGoOn = pause !== undefined && (await setTimeout(pause, true, { signal }).catch(() => false));
    if (!mayGoOn)
      throw new Failure('report_failed', typeof outcome === 'number' ? `it answered HTTP ${outcome}` : outcome);
  }
}

/** Gives the status, or why there is none. */
function postOnce({ url, headers, body, ca }: Post, signal: AbortSignal): Promise<number | string> {
  return send(
    url,
    {
      method: 'POST',
      headers: { 'content-type': 'application/json', ...headers },
      body: JSON.stringify(body),
      tls: { ca },
      proxy: { tunnel: true },
      timeout: attemptSeconds,
      signal,
    },
    ({ statusCode }) => statusCode,
  ).catch((error: unknown) => (signal.aborted ? 'it had not answered when gitroots stopped' : messageOf(error)));
}
